// The types of the data that the server sends, and of the page's own components. A run is one
// tournament, one-off game or probe (a test of players on fixed positions), and has its own folder.
// A `Frame` is one turn of a game: the position, and what the player did in it.

type Kind = "human" | "model" | "program";

/** The aids in a player's picture of the board: marks on legal moves, or numbered choices. */
interface PictureView {
  legal_marks: boolean;
  choices: boolean;
}

/** A player that can be chosen for a new game. */
interface Listing {
  name: string;
  source: string;
  description: string | null;
  description_ja: string | null;
  /** The reason why the player cannot play, if there is one. */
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

type RunState = "running" | "stopped" | "finished" | "failed" | "damaged";

/** A run whose `run.json` is damaged has only a name, a time, a state and a problem. */
interface ListedRun {
  name: string;
  started: string;
  kind?: "game" | "tournament" | "probe";
  game?: GameName;
  players?: string[];
  shard?: string | null;
  /** A large run lacks this and the rest, which are then asked for separately. */
  state?: RunState;
  problem?: Problem | null;
  result?: Outcome | null;
  /** The number of finished games or trials, and that of the planned ones. */
  done?: number;
  total?: number;
}

/** One page of the `count` runs that match a search. `skipped` of them are on earlier pages. */
interface RunPage {
  runs: ListedRun[];
  page: number;
  skipped: number;
  count: number;
}

interface Home {
  /** Null if the page can only watch, and cannot start games. */
  players: Listing[] | null;
}

interface NewGameRequest {
  game: GameName;
  players: string[];
  /** Whether players that see a picture get the game's aid, as in `PictureView`. */
  aid: boolean;
  /** Whether programs pause before they move, so that people can follow the game. */
  pause: boolean;
}

/** A player in a game. Its `label` is its name followed by notes such as its aids. */
interface Seated {
  name: string;
  label: string;
  kind: Kind;
  view: PictureView | null;
  /** Whether the runner starts the model's server, can only restart it, or can do neither. */
  server: "managed" | "restartable" | "remote" | null;
}

interface ApiError {
  error: string;
  /** Whether the run, game or picture does not exist. */
  is_missing?: boolean;
}

/** The reason why the runner has not carried out an order. */
type Refusal = "not_in_play" | "resigned" | "out_of_turn" | "no_move_to_take_back";

/** The reason why a game could not start or go on. */
interface Problem {
  kind: "evicted" | "overloaded" | "outages" | "limit" | "cut_off" | "outdated" | "error";
  text?: string;
}

interface HelpCounts {
  take_backs: number;
  hints: number;
}

/** The scores of the legal moves of each position of a game, and the review that they give. */
interface Analysis {
  grades: ReplaySet["grades"];
  review: GameReview;
}

/** The first `games` of the `count` that a pasted text or a dropped file holds. */
interface Imported {
  games: ImportedGame[];
  count: number;
}

interface ImportedGame {
  /** The start position and the moves, as `openingOf` writes them. */
  opening: string;
  players: (string | null)[];
  moves: number;
  /** The position after the moves. */
  position: string;
  is_over: boolean;
}

interface ImportedReview {
  frames: Frame[];
  analysis: Analysis;
  /** The start position, if it is not the game's standard one. */
  start: string | null;
  is_over: boolean;
}

interface ServerState {
  /** Whether the model's server is healthy, or null if it is not running. */
  is_healthy: boolean | null;
  restarts: number;
  last_outage: string | null;
}

/** An operation in progress: the start of a server, or one request to a model. */
interface Activity {
  player: string;
  game: number | null;
  /** Every purpose but "question" is a check of the model's server or set-up. */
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
  /** The start position, if it is not the game's standard one. */
  own_start: string | null;
  max_pieces: number | null;
  /** Whether the run consists of this game alone. */
  is_single: boolean;
  /** Whether the run folder exists. It is removed if the game could not start. */
  is_saved: boolean;
  /** Whether the folder has gone after the game had begun. */
  is_deleted: boolean;
  /** Whether this page may start games. */
  starts_games: boolean;
  /** Whether another update follows at once. */
  is_behind?: boolean;
  /** The index from which `frames` replaces the frames that the viewer already has. */
  from: number;
  frames: Frame[];
  /** The turn in progress. */
  now?: Frame;
  /** The question being answered. `open_moves` lists the moves that a person may submit now. */
  question?: { open_moves: string[]; elapsed_ms: number; left_ms: number | null } | null;
  servers?: (ServerState | null)[];
  activities?: (Activity | null)[];
  problem?: Problem | null;
  /** Whether the game was started from the page, so that moves can be submitted. */
  accepts_moves?: boolean;
  is_resigning?: boolean;
  can_take_back?: boolean;
  help?: HelpCounts;
  /** The scores in the current position, if a person has asked for them. */
  hint?: Grade | null;
  pause?: boolean;
  result?: Outcome;
  /** The explanation of a forfeit. */
  detail?: string | null;
  /** The number of empty cells that the final score includes. */
  awarded_cells?: number;
  /** This may follow the result in a later update. */
  analysis?: Analysis;
}

/** This interface and the next three mirror the types in `runner/report/table.rs`. */
interface ResultTable {
  columns: TableHeading[];
  rows: TableCell[][];
  /** The number of leading columns that hold names instead of numbers. */
  labels: number;
}

interface TableHeading {
  title: string;
  /** The title of the numbers that the column is compared with, or empty if it has none. */
  baseline: string;
}

interface TableCell {
  text: string;
  interval: string | null;
  baseline: string | null;
  plot: Plot | null;
}

/** A value, its interval and a reference mark, each as a fraction of the plot's width. */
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
  state: RunState;
  /** The reason why the run cannot be resumed. */
  problem: Problem | null;
  resume_command: string;
  /** The status of the sequential probability ratio test, or null if the run has none. */
  sprt: string | null;
  japanese: Pick<RunView, "standings" | "sprt">;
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
  /** The scores to write on the board, by move. */
  scores?: Record<string, number>;
  /** The score of the best move, which need not be among `scores`. */
  best?: number;
  /** The move that was chosen in this position. */
  chosen?: string | null;
}

/** The interactive board on which people play a game. */
interface PlayBoard {
  root: HTMLElement;
  onKey(event: KeyboardEvent): void;
  focus(): void;
  show(position: string, marks: Marks): void;
}

type PlayBoardClass = new (play: (move: string) => void) => PlayBoard;

/** A game's board and the display of its players. `show` draws a frame on both. */
interface Table {
  root: HTMLElement;
  board: PlayBoard;
  seats: Seats;
  show(frame: Frame, marks: Marks): void;
}

/** What a `ReviewPanel` shows, and where. */
interface ReviewedGame extends Pick<Table, "board" | "show"> {
  game: GameName;
  replay: Replay;
  pictures: ReplaySet["pictures"];
  analysis: Analysis;
  /** The players' display names, in seat order. */
  names: string[];
  /** Whether the last position has no move left. */
  isOver: boolean;
  /** Starts a game from the frame with this index. */
  playOn: ((index: number) => unknown) | undefined;
}
