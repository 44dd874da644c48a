"""Reads the prompts and sample pictures that `tiny-vlm-data questions` writes."""

import json
import subprocess
from pathlib import Path
from typing import TypedDict

# The flags in the byte that describes a square. `src/cells.rs` sets them.
BLACK_DISC = 1
WHITE_DISC = 2
LEGAL_FOR_BLACK = 4
LEGAL_FOR_WHITE = 8


class MoveQuestion(TypedDict):
    text: str
    # The side to move: 0 for Black and 1 for White.
    side: int
    # The number of rejected answers that the text lists.
    rejections: int


class HealthProbe(TypedDict):
    question: str
    answer: str


class SamplePicture(TypedDict):
    # The flags of each square. The picture has rings on Black's legal moves.
    cells: list[int]
    # The PNG file, in base64.
    png: str


class Questions(TypedDict):
    # The names of the squares, from A1 to H8.
    squares: list[str]
    # The words for Black and White, in each language.
    side_words: list[str]
    moves: list[MoveQuestion]
    # The questions that ask for the board, as lists of squares or as a grid.
    lists: list[str]
    grids: list[str]
    text_probe: HealthProbe
    image_probe: HealthProbe
    probe_colour: list[int]
    blank_colour: list[int]
    # The sample pictures for each setting of `coordinates`, the option for the board's row and
    # column labels. The default setting is first.
    styles: list[list[SamplePicture]]


def load_questions(data_program: Path) -> Questions:
    questions: Questions = json.loads(subprocess.check_output([data_program, "questions"]))
    return questions
