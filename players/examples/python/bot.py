#!/usr/bin/env python3
"""A player for aireversi-tour: it takes a corner if it can, and else any move."""

import random
import sys

CORNERS = {"a1", "h1", "a8", "h8"}


def choose(board: str, legal: list[str], seed: str) -> str:
    """Pick one of the legal moves. The board is a1, b1 ... h8, then the side to move."""
    corners = [move for move in legal if move in CORNERS]
    return random.Random(seed + board).choice(corners or legal)


def main() -> None:
    board = seed = ""
    legal: list[str] = []
    for line in sys.stdin:
        # Without flush=True an answer waits in a buffer, and the runner never sees it.
        match line.split():
            case ["hello", *_]:
                print("hello corner bot", flush=True)
            case ["newgame", "reversi", _side, seed, *_]:
                print("ready", flush=True)
            case ["newgame", *_]:
                print("error it plays only reversi", flush=True)
            case ["board", *position]:
                board = " ".join(position)
            case ["legal", *moves]:
                legal = moves
            case ["go", *_]:
                print("move", choose(board, legal, seed), flush=True)
            case ["quit"]:
                break


if __name__ == "__main__":
    main()
