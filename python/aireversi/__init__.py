"""Grades and rewards for models that play Reversi, Tetris or tic-tac-toe.

The work is done by the `aireversi-tour` program, which is installed with this package.
"""

from ._dataset import load_dataset
from ._grading import Grade, grade, reward
from ._program import program

__all__ = ["Grade", "grade", "load_dataset", "program", "reward"]
