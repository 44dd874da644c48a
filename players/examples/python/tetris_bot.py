#!/usr/bin/env python3
"""A Tetris player for aireversi-tour: it keeps each piece low, and avoids making holes."""

import sys

# The rows of each piece in rotation 0, from top to bottom.
SHAPES = {
    "I": ["####"],
    "O": ["##", "##"],
    "T": [".#.", "###"],
    "S": [".##", "##."],
    "Z": ["##.", ".##"],
    "J": ["#..", "###"],
    "L": ["..#", "###"],
}


def cost(well: str, piece: str, move: str) -> int:
    """Return how bad a move is. A lower cost is better.

    The well (the playing field) is 20 rows of 10 cells from the top left, with "-" for empty.
    A move is ROT,X: the number of clockwise quarter turns, and the piece's leftmost column.
    """
    rotation, left = map(int, move.split(","))
    rows = SHAPES[piece]
    for _ in range(rotation):
        rows = ["".join(column) for column in zip(*reversed(rows))]
    # How far each column of the piece could fall. The piece stops after the smallest gap, and the
    # rest of each larger gap is left as holes.
    gaps = []
    for x, column in enumerate(zip(*rows), left):
        room = len(well[x::10]) - len(well[x::10].lstrip("-"))
        gaps.append(room - "".join(column).rindex("#"))
    holes = sum(gaps) - len(gaps) * min(gaps)
    return 3 * holes - min(gaps)


def main() -> None:
    well = piece = ""
    legal: list[str] = []
    for line in sys.stdin:
        word, *rest = line.split() or [""]
        if word == "hello":
            print("hello low bot", flush=True)
        elif word == "newgame":
            print("ready" if rest[0] == "tetris" else "error it plays only tetris", flush=True)
        elif word == "board":
            well, piece = rest[:2]
        elif word == "legal":
            legal = rest
        elif word == "go":
            print("move", min(legal, key=lambda move: cost(well, piece, move)), flush=True)
        elif word == "quit":
            break


if __name__ == "__main__":
    main()
