"""Defines the model's tokens, and splits text into them in the way that llama.cpp does.

Each sentence of a prompt is a single token, which keeps a request short and fast. Any other text is
spelled in bytes, so the model accepts every prompt, although it understands only the bundled ones.
"""

import re

from questions import Questions

# The first tokens have these special meanings, and the 256 byte tokens follow them.
UNKNOWN = 0
START = 1
END = 2
FIRST_BYTE = 3
FIRST_PIECE = FIRST_BYTE + 256

# The chat template puts this text after the question, so that the model knows when to answer.
REPLY_MARKER = "<reply>"

# The parts of the JSON answers. They have no spaces, because a server's grammar may allow none.
MOVE_START = '{"move":"'
MOVE_END = '"}'
BLACK_START = '{"black":['
WHITE_START = '],"white":['
LISTS_END = "]}"
GRID_START = '{"rows":["'
ROW_SEPARATOR = '","'
GRID_END = '"]}'
# A grid's characters for an empty square, a black disc and a white disc.
GRID_MARKS = ".XO"


def list_item(square: str, first: bool) -> str:
    """Returns the token for a square in a JSON list."""
    return f'"{square}"' if first else f',"{square}"'


class Vocabulary:
    """The *pieces* are the tokens that stand for whole strings. llama.cpp calls them user-defined."""

    def __init__(self, pieces: list[str]) -> None:
        self.pieces = pieces
        self.ids = {piece: FIRST_PIECE + index for index, piece in enumerate(pieces)}
        self.longest_first = sorted(pieces, key=lambda piece: -len(piece.encode()))

    @classmethod
    def of(cls, questions: Questions) -> "Vocabulary":
        squares = questions["squares"]
        words = [*squares, *questions["side_words"]]
        # A question that asks for a move is split into sentences. These are split again around the
        # names of squares and sides, which are tokens of their own.
        boundary = re.compile(f"({'|'.join(words)})|(?<=[.。])|(?=\n)")
        sentences = [part for it in questions["moves"] for part in boundary.split(it["text"])]
        probes = [questions["text_probe"], questions["image_probe"]]
        pieces = [
            *words,
            *sentences,
            *questions["lists"],
            *questions["grids"],
            *(text for it in probes for text in (it["question"], it["answer"])),
            *(list_item(square, first) for first in (True, False) for square in squares),
            *(MOVE_START, MOVE_END, BLACK_START, WHITE_START, LISTS_END),
            *(GRID_START, ROW_SEPARATOR, GRID_END, *GRID_MARKS, REPLY_MARKER, "\n"),
        ]
        return cls(list(dict.fromkeys(piece for piece in pieces if piece)))

    def __len__(self) -> int:
        return FIRST_PIECE + len(self.pieces)

    def encode(self, text: str) -> list[int]:
        """Splits the text at the longest piece in it, and then splits each side in the same way."""
        for piece in self.longest_first:
            before, found, after = text.partition(piece)
            if found:
                return [*self.encode(before), self.ids[piece], *self.encode(after)]
        return [FIRST_BYTE + byte for byte in text.encode()]
