"""Reads the labelled positions that `tiny-vlm-data positions` writes, and samples batches of them.

The engine labels positions on the CPU while the model trains on the GPU. Each step draws from a
range of positions that depends only on the step's number, so timing does not affect the result.
"""

import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

# The layout of `Record` in `src/positions.rs`.
RECORD = np.dtype([("scores", np.int16, 64), ("cells", np.uint8, 64), ("side", np.int16)])
# Scores are stored as integers: 256 means a lead of one disc.
SCORE_STEPS_PER_DISC = 256

RECORDS_PER_READ = 16_384

# The first step may use this share of all positions. The share then grows evenly to 1.
INITIAL_SHARE = 0.01


@dataclass
class Positions:
    """A batch of positions. Each tensor has one row per position."""

    # One byte per square. From the lowest bit, its flags are: black disc, white disc, legal move
    # for Black, and legal move for White.
    cells: Tensor
    # The side to move: 0 for Black and 1 for White.
    side: Tensor
    # The score of each legal move, in discs.
    scores: Tensor

    def __getitem__(self, rows: slice) -> "Positions":
        return Positions(self.cells[rows], self.side[rows], self.scores[rows])


def symmetries() -> Tensor:
    """Returns the order of the squares in each of the board's eight rotations and reflections."""
    board = torch.arange(64).view(8, 8)
    return torch.stack([it.rot90(turns).flatten() for it in (board, board.T) for turns in range(4)])


class PositionStream:
    def __init__(self, command: list[str | Path], count: int, device: torch.device) -> None:
        self.count = count
        self.scores = torch.empty(count, 64, dtype=torch.int16, device=device)
        self.cells = torch.empty(count, 64, dtype=torch.uint8, device=device)
        self.side = torch.empty(count, dtype=torch.int16, device=device)
        self.symmetries = symmetries().to(device)
        self.received = 0
        self.ended = False
        self.changed = threading.Condition()
        threading.Thread(target=self.receive, args=[command], daemon=True).start()

    def receive(self, command: list[str | Path]) -> None:
        try:
            with subprocess.Popen(
                [*command, f"--count={self.count}"], stdout=subprocess.PIPE
            ) as it:
                assert it.stdout is not None
                while data := it.stdout.read(RECORDS_PER_READ * RECORD.itemsize):
                    self.store(np.frombuffer(data, RECORD))
        finally:
            with self.changed:
                self.ended = True
                self.changed.notify()

    def store(self, records: np.ndarray) -> None:
        rows = slice(self.received, self.received + len(records))
        self.scores[rows] = torch.from_numpy(records["scores"].copy())
        self.cells[rows] = torch.from_numpy(records["cells"].copy())
        self.side[rows] = torch.from_numpy(records["side"].copy())
        with self.changed:
            self.received = rows.stop
            self.changed.notify()

    def sample(self, size: int, progress: float) -> Positions:
        """Draws positions in random symmetries. `progress` runs from 0 to 1 during the training."""
        end = max(1, round(self.count * (INITIAL_SHARE + (1 - INITIAL_SHARE) * progress)))
        with self.changed:
            self.changed.wait_for(lambda: self.received >= end or self.ended)
        if self.received < end:
            raise RuntimeError("tiny-vlm-data ended before it had written all positions")
        # Only the newer half of the first `end` positions is used. Otherwise the earliest positions
        # would be drawn far more often than the later ones.
        rows = torch.randint(end // 2, end, [size], device=self.cells.device)
        order = self.symmetries[torch.randint(8, [size], device=rows.device)]
        return Positions(
            cells=self.cells[rows].gather(1, order),
            side=self.side[rows].long(),
            scores=self.scores[rows].gather(1, order) / SCORE_STEPS_PER_DISC,
        )
