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
        word, *rest = line.split() or [""]
        # Without flush=True an answer waits in a buffer, and the runner never sees it.
        if word == "hello":
            print("hello corner bot", flush=True)
        elif word == "newgame":
            game, _side, seed = rest[:3]
            print("ready" if game == "reversi" else "error it plays only reversi", flush=True)
        elif word == "board":
            board = " ".join(rest)
        elif word == "legal":
            legal = rest
        elif word == "go":
            print("move", choose(board, legal, seed), flush=True)
        elif word == "quit":
            break


if __name__ == "__main__":
    main()
