// The types of the data that the server sends, and of the page's own components.

type Kind = "human" | "model" | "program";

/** The view options of a player that sees a picture. */
interface PictureView {
  legal_marks: boolean;
  choices: boolean;
}

/** A player that can be chosen for a new game. */
interface Listing {
  name: string;
  source: string;
  description: string | null;
  problem: string | null;
  kind: Kind | null;
  /** The games that the player supports, or null if it may support any game. */
  plays: GameName[] | null;
  view: PictureView | null;
}

interface Outcome {
  id: number;
  players: string[];
  score: number[];
  /** The metrics of a solo game. */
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
  /** Null if the page can only watch, and cannot start games. */
  players: Listing[] | null;
  runs: ListedRun[];
  run_count: number;
}

interface NewGameRequest {
  game: GameName;
  players: string[];
  aid: boolean;
  pause: boolean;
}

/** A player in a game. Its `label` is its name followed by notes such as its aids. */
interface Seated {
  name: string;
  label: string;
  kind: Kind;
  view: PictureView | null;
}

interface ServerState {
  /** Whether the model's server is healthy, or null if it is not running. */
  is_sound: boolean | null;
  restarts: number;
  last_trouble: string | null;
}

/** An operation in progress: the start of a server, or one request to a model. */
interface Activity {
  player: string;
  game: number | null;
  purpose: "question" | "warmup" | "health" | "constraint";
  phase: "downloading" | "loading" | "waiting" | "thinking" | "answering";
  tokens: number;
}

interface GameView {
  /** A finished game with long replies arrives in parts. Each part but the last is `loading`. */
  state: "starting" | "playing" | "loading" | "finished" | "stopped";
  game: GameName;
  players: Seated[];
  start: Frame;
  max_pieces: number | null;
  /** Whether the run consists of this game alone. */
  is_single: boolean;
  /** Whether the run folder exists. It is removed if the game could not start. */
  is_saved: boolean;
  /** The index from which `frames` replaces the frames that the viewer already has. */
  from: number;
  frames: Frame[];
  /** The turn in progress. */
  now?: Frame;
  /** The question being answered. `open_moves` lists the moves that a person may submit now. */
  question?: { open_moves: string[]; elapsed_ms: number; left_ms: number | null } | null;
  servers?: (ServerState | null)[];
  activities?: (Activity | null)[];
  problem?: string | null;
  /** Whether the game was started from the page, so that moves can be submitted. */
  is_hosted?: boolean;
  is_resigning?: boolean;
  pause?: boolean;
  result?: Outcome;
  detail?: string | null;
  grades?: ReplaySet["grades"];
}

/** This interface and the next three mirror the types in `runner/report/table.rs`. */
interface ResultTable {
  columns: TableHeading[];
  rows: TableCell[][];
  /** The number of leading columns that hold names instead of figures. */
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
  /** The status of the SPRT, or null if the run has none. */
  sprt: string | null;
  standings: ResultTable;
  recent: Outcome[];
  in_play: { id: number; players: string[]; position: string }[];
  activities?: Activity[];
  is_playing: boolean;
  /** Whether this is the final update. */
  is_last: boolean;
}

/** The screen that is shown for a route. */
interface Scene {
  root: HTMLElement;
  close?: () => void;
}

/** The marks that an interactive board shows in addition to the position. */
interface Marks {
  /** The legal moves. This is empty unless a person may move now. */
  legal: string[];
  /** Whether a person plays this game on the page. */
  isYours: boolean;
  last: string | null | undefined;
  rejected: (string | undefined)[];
}

/** The interactive board on which people play a game. */
interface PlayBoard {
  root: HTMLElement;
  onKey(event: KeyboardEvent): void;
  show(position: string, marks: Marks): void;
}

type PlayBoardClass = new (play: (move: string) => void) => PlayBoard;
