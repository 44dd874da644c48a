// The types of the data that `replay.rs` and `frame.rs` write for the replay viewer.

type GameName = string;
type Side = string;

interface ReplaySet {
  game: GameName;
  replays: Replay[];
  /** The grades, by position. */
  grades: Record<string, Grade | undefined>;
  /** The picture URLs, by file name. A picture that is missing from the run folder has no entry. */
  pictures: Record<string, string | undefined>;
}

/** The replays that are embedded in a report. */
interface ReportReplaySet extends ReplaySet {
  /** A replay holds the answers of its `players` to its `task`. */
  replays: (Replay & { players: string[]; task: string })[];
  /** The texts of each replay in Japanese. */
  japanese: { title: string; outcome: string; players: string[] }[];
}

interface Replay {
  /** The id of the game. It is null for a probe (a run of questions about fixed positions). */
  id: number | null;
  title: string;
  outcome: string;
  /** The number of turns omitted before the first frame. */
  skipped: number;
  frames: Frame[];
}

/** A position, and the turn that was played in it. */
interface Frame {
  position: string;
  /** The number of a probe's position, counted from 1. */
  number?: number;
  /** The side to move. It is null at the end of a game. */
  side: Side | null;
  score: number[];
  player: string;
  move: string | null;
  /** Where the move came from. A fallback is a random move for a player that found no legal one. */
  by: "opening" | "player" | "fallback" | "pass" | null;
  ms: number | null;
  picture: string | null;
  attempts: Attempt[];
  /**
   * The player's transcription of the board. It is absent if none was asked for, and empty if the
   * player gave none.
   */
  read?: string;
  /** The moves that the player listed as legal, if it was asked for them. */
  listed?: string[];
}

/**
 * One attempt at a move. Keys that are not listed here come from the player, and may hold any
 * value.
 */
interface Attempt {
  verdict: "legal" | "illegal" | "repeated" | "unreadable" | "resign" | "read";
  move?: string;
  /** The move that a number in the picture stood for. */
  meant?: string;
  /** The way in which an unreadable reply failed, such as `empty`. */
  kind?: string | null;
  [key: string]: unknown;
}

/** The score of each legal move of a position, according to the game's evaluator. */
interface Grade {
  scores: Record<string, number>;
  /** Whether the position was solved, so that the scores are not estimates. */
  exact: boolean;
}

/** The part of a frame that is needed to draw a board. */
type Diagram = Pick<Frame, "position" | "side" | "move" | "by" | "attempts" | "read">;

/** Everything that the pages need to know about one game. */
interface Renderer {
  title: string;
  /** The display name of each side, in seat order. */
  sides: Map<Side, string>;
  /** The default opponent of a human player. */
  opponent?: string;
  seatToMove(position: string): number;
  drawBoard(frame: Diagram, grade: Grade | undefined): SVGElement;
  /** The legend of the board that `drawBoard` draws. */
  key: string;
  /** The unit of the game's grades. */
  unit: string;
  /** The option that adds hints to a model's picture, and the label of its checkbox. */
  aid: { key: "legal_marks" | "choices"; label: string };
  /** Returns the data of the game's graph, or undefined if the grades that it needs are missing. */
  chart(frames: Frame[], grades: ReplaySet["grades"]): GraphData | undefined;
}

interface GraphData {
  label: string;
  /** One value for each frame. */
  values: number[];
  range: [least: number, most: number];
  /** The labels at the bottom and at the top of the graph. */
  ends: [least: string, most: string];
}

/** The review of one game, as `review/game.rs` writes it. */
interface GameReview {
  sides: SideReview[];
}

interface SideReview {
  side: Side;
  /** The mean loss of the side's own choices, beside that of random moves. */
  loss: { mean: number; low: number | null; high: number | null; chance: number } | null;
  /** Whether the worst moves are listed. If a person played, only those of people are. */
  lists_worst: boolean;
  worst: Mistake[];
}

interface Mistake {
  /** The number of the move in the transcript, from 1. */
  number: number;
  position: string;
  side: Side;
  move: string;
  best: string;
  loss: number;
  exact: boolean;
}

/** A mistake with the index of its frame. */
type ShownMistake = Mistake & { index: number };
