// What the server sends.

type Kind = "human" | "model" | "program";

interface Listing {
  name: string;
  source: string;
  description: string | null;
  problem: string | null;
  kind: Kind | null;
  /** Null if it sees no picture. */
  rings: boolean | null;
}

interface Outcome {
  id: number;
  players: [string, string];
  score: [number, number];
  winner: string | null;
  end: "finished" | "resign" | "illegal" | "timeout" | "crash" | "protocol";
}

interface ListedRun {
  name: string;
  kind: "game" | "tournament" | "probe";
  started: string;
  players: string[];
  result: Outcome | null;
  is_playing: boolean;
}

interface Home {
  /** Null if the page only watches. */
  players: Listing[] | null;
  runs: ListedRun[];
  run_count: number;
}

interface Wish {
  players: [string, string];
  rings: boolean;
  pause: boolean;
}

interface Seated {
  name: string;
  label: string;
  kind: Kind;
  rings: boolean | null;
}

interface ServerState {
  is_sound: boolean | null;
  restarts: number;
  last_trouble: string | null;
}

interface GameView {
  state: "starting" | "playing" | "finished" | "stopped";
  players: [Seated, Seated];
  is_single: boolean;
  is_saved: boolean;
  /** These frames replace the viewer's from this one on. */
  from: number;
  frames: Frame[];
  /** The turn in progress. */
  now?: Frame;
  question?: { open_moves: string[]; elapsed_ms: number; left_ms: number | null } | null;
  servers?: (ServerState | null)[];
  problem?: string | null;
  is_hosted?: boolean;
  is_resigning?: boolean;
  pause?: boolean;
  result?: Outcome;
  detail?: string | null;
  grades?: Reel["grades"];
}

interface Standing {
  name: string;
  aids?: string[];
  games: number;
  wins: number;
  draws: number;
  losses: number;
  forfeits: number;
  elo: number | null;
  elo_low: number | null;
  elo_high: number | null;
  own_moves?: { rate: number; rate_low: number; rate_high: number; chance: number };
}

interface RunView {
  games: number;
  planned_games: number;
  /** How its SPRT stands, if it is one. */
  sprt: string | null;
  standings: Standing[];
  recent: Outcome[];
  in_play: { id: number; players: [string, string]; position: string }[];
  is_playing: boolean;
  is_last: boolean;
}

/** What a route shows. */
interface Scene {
  root: HTMLElement;
  close?: () => void;
}
