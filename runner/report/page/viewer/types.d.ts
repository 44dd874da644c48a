// What `replay.rs` and `frame.rs` write.

interface Reel {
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
  frames: Frame[];
}

interface Frame {
  position: string;
  /** Null at the end of a game. */
  side: "black" | "white" | null;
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
  kind?: string | null;
  [key: string]: unknown;
}

interface Grade {
  scores: Record<string, number>;
  exact: boolean;
}

/** As much of a frame as a board shows. */
type Diagram = Pick<Frame, "position" | "side" | "move" | "by" | "attempts" | "read">;
