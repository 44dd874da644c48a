// What `replay.rs` and `frame.rs` write.

type GameName = string;
type Side = string;

interface ReplaySet {
  game: GameName;
  replays: Replay[];
  /** By position. */
  grades: Record<string, Grade | undefined>;
  /** Addresses by file name. One that the record has lost has none. */
  pictures: Record<string, string | undefined>;
}

interface Replay {
  /** Null for the trials of a probe. */
  id: number | null;
  title: string;
  outcome: string;
  /** The turns before its first frame. */
  skipped: number;
  frames: Frame[];
}

interface Frame {
  position: string;
  /** Null at the end of a game. */
  side: Side | null;
  score: number[];
  player: string;
  move: string | null;
  by: "opening" | "player" | "fallback" | "pass" | null;
  ms: number | null;
  picture: string | null;
  attempts: Attempt[];
  /** Only if it was asked to write down the board; empty if it did not. */
  read?: string;
}

/** Every other key is the player's own, and may hold anything. */
interface Attempt {
  verdict: "legal" | "illegal" | "repeated" | "unreadable" | "resign" | "read";
  move?: string;
  /** The move that a number in the picture stood for. */
  meant?: string;
  kind?: string | null;
  [key: string]: unknown;
}

interface Grade {
  scores: Record<string, number>;
  exact: boolean;
}

/** As much of a frame as a board shows. */
type Diagram = Pick<Frame, "position" | "side" | "move" | "by" | "attempts" | "read">;

/** All that the pages know of one game. */
interface Renderer {
  title: string;
  /** The word for each side, in seat order. */
  sides: Map<Side, string>;
  /** The player that a person meets by default. */
  opponent?: string;
  seatToMove(position: string): number;
  drawBoard(frame: Diagram, grade: Grade | undefined): SVGElement;
  /** How to read that board. */
  key: string;
  /** What its grades are in. */
  unit: string;
  /** The switch of a view that helps a model, and the words that offer it. */
  aid: { key: "legal_marks" | "choices"; label: string };
  /** Undefined if the grades that it needs are missing. */
  chart(frames: Frame[], grades: ReplaySet["grades"]): Course | undefined;
}

interface Course {
  label: string;
  /** One for each frame. */
  values: number[];
  range: [least: number, most: number];
  ends: [least: string, most: string];
}
