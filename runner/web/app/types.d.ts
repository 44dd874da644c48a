// What the server sends.

type Kind = "human" | "model" | "program";

/** Of a player that sees a picture. */
interface PictureView {
  legal_marks: boolean;
  choices: boolean;
}

interface Listing {
  name: string;
  source: string;
  description: string | null;
  problem: string | null;
  kind: Kind | null;
  /** Null if it may know any game. */
  plays: GameName[] | null;
  view: PictureView | null;
}

interface Outcome {
  id: number;
  players: string[];
  score: number[];
  /** Of a solo game. */
  metrics: Record<string, number>;
  winner: string | null;
  end: "finished" | "resign" | "illegal" | "timeout" | "crash" | "protocol";
}

interface ListedRun {
  name: string;
  kind: "game" | "tournament" | "probe";
  game: GameName;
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
  game: GameName;
  players: string[];
  aid: boolean;
  pause: boolean;
}

interface Seated {
  name: string;
  label: string;
  kind: Kind;
  view: PictureView | null;
}

interface ServerState {
  is_sound: boolean | null;
  restarts: number;
  last_trouble: string | null;
}

/** A server's start, or one request to a model. */
interface Activity {
  player: string;
  game: number | null;
  purpose: "question" | "warmup" | "health" | "constraint";
  phase: "downloading" | "loading" | "waiting" | "thinking" | "answering";
  tokens: number;
}

interface GameView {
  state: "starting" | "playing" | "finished" | "stopped";
  game: GameName;
  players: Seated[];
  start: Frame;
  max_pieces: number | null;
  is_single: boolean;
  is_saved: boolean;
  /** These frames replace the viewer's from this one on. */
  from: number;
  frames: Frame[];
  /** The turn in progress. */
  now?: Frame;
  question?: { open_moves: string[]; elapsed_ms: number; left_ms: number | null } | null;
  servers?: (ServerState | null)[];
  activities?: (Activity | null)[];
  problem?: string | null;
  is_hosted?: boolean;
  is_resigning?: boolean;
  pause?: boolean;
  result?: Outcome;
  detail?: string | null;
  grades?: ReplaySet["grades"];
}

/** These four mirror the types of `runner/report/table.rs`. */
interface ResultTable {
  columns: TableHeading[];
  rows: TableCell[][];
  labels: number;
}

interface TableHeading {
  title: string;
  baseline: string;
  japanese: [title: string, baseline: string] | null;
}

interface TableCell {
  text: string;
  interval: string | null;
  baseline: string | null;
  plot: Plot | null;
}

interface Plot {
  value: number;
  low: number | null;
  high: number | null;
  mark: number | null;
}

interface RunView {
  game: GameName;
  games: number;
  planned_games: number;
  /** How its SPRT stands, if it is one. */
  sprt: string | null;
  standings: ResultTable;
  recent: Outcome[];
  in_play: { id: number; players: string[]; position: string }[];
  activities?: Activity[];
  is_playing: boolean;
  is_last: boolean;
}

/** What a route shows. */
interface Scene {
  root: HTMLElement;
  close?: () => void;
}

/** What a board that is played on shows beside the position. */
interface Marks {
  /** Empty unless a person may move now. */
  legal: string[];
  /** Whether a person plays this game on the page. */
  isYours: boolean;
  last: string | null | undefined;
  rejected: (string | undefined)[];
}

/** The board that people play a game on. */
interface PlayBoard {
  root: HTMLElement;
  onKey(event: KeyboardEvent): void;
  show(position: string, marks: Marks): void;
}

type PlayBoardClass = new (play: (move: string) => void) => PlayBoard;
