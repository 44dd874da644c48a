"""A Reversi player that takes the legal move on the best square.

Tests use it as a known good program, in place of one that a model wrote.
"""

import sys

# The value of each square in the top left quarter of the board. The other quarters mirror it.
VALUES = [[9, 1, 7, 6], [1, 0, 3, 3], [7, 3, 5, 4], [6, 3, 4, 4]]


def value(square: str) -> int:
    column, row = ord(square[0]) - ord("a"), int(square[1]) - 1
    return VALUES[min(row, 7 - row)][min(column, 7 - column)]


def main() -> None:
    legal: list[str] = []
    for line in sys.stdin:
        word, *rest = line.split() or [""]
        if word == "hello":
            print("hello", flush=True)
        elif word == "newgame":
            print("ready", flush=True)
        elif word == "legal":
            legal = rest
        elif word == "go":
            print("move", max(legal, key=value), flush=True)
        elif word == "quit":
            break


main()
