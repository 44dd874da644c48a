// What `replay.rs` writes.

interface Reel {
  replays: Replay[];
  /** By position. */
  grades: Record<string, Grade | undefined>;
  /** Data URLs; null for a picture that the record has lost. */
  pictures: (string | null)[];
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
  picture: number | null;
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
