"""Learns the weights of the engine's evaluation, by letting it play against itself.

In each round, the CPU plays games with the latest weights, while the GPU fits the weights to the
games of earlier rounds. At first, only the labels of the endgame are reliable, because they are
solved exactly. Each round uses what the others learned, so reliable labels spread to the opening.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from evaluation import Network

# The layout of `Record` in `src/self_play.rs`: the bitboards, the label and the evaluation.
BITBOARD_BYTES = 32
RECORD_BYTES = 40

ROW_LEARNING_RATE = 1.2e-2
HEAD_LEARNING_RATE = 2e-3
# A training that starts from earlier weights uses this share of the rates, to keep what they know.
CONTINUED_RATE_SHARE = 0.25
ROW_WEIGHT_DECAY = 0.03
# The learning rates fall evenly to 0 during this last share of the training.
DECAY_SHARE = 0.9
# An error of more discs than this counts linearly instead of quadratically (the Huber loss). Labels
# come from imperfect play, so a few of them are far off.
LARGE_ERROR = 4.0
PENALTY_WEIGHT = 0.05

# The weights are fitted to this newest share of all rounds, because older labels are worse.
RECENT_SHARE = 0.4


@dataclass(frozen=True)
class Phase:
    """A series of rounds with the same settings. Later phases play fewer but better games."""

    # The share of the training after which the phase ends.
    end: float
    # The number of games in a round, as a share of the option `--games`.
    games: float
    depth: int
    late_depth: int
    exact_from: int


PHASES = [
    Phase(end=0.05, games=0.5, depth=2, late_depth=2, exact_from=9),
    Phase(end=0.45, games=1.0, depth=2, late_depth=2, exact_from=10),
    Phase(end=1.0, games=0.5, depth=2, late_depth=3, exact_from=12),
]


def absolute(text: str) -> Path:
    """Keeps a program in the current folder from being looked up on the PATH."""
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("program", type=absolute, help="the program self-play")
    parser.add_argument("weights", type=Path, help="the file to write")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the games and weights")
    parser.add_argument("--rounds", type=int, default=133, help="the number of rounds")
    parser.add_argument("--minutes", type=float, help="how long to train, in place of --rounds")
    parser.add_argument("--games", type=int, default=100_000, help="the most games in a round")
    parser.add_argument("--steps", type=int, default=220, help="the training steps in a round")
    parser.add_argument("--batch", type=int, default=65_536, help="the positions in each step")
    parser.add_argument("--start-from", type=Path, help="a file of weights to train further")
    return parser.parse_args()


def progress_by_round(options: argparse.Namespace) -> Iterator[float]:
    """Yields the share of the training that is over, at the start of each round."""
    if options.minutes is None:
        yield from (done / options.rounds for done in range(options.rounds))
    else:
        started = time.monotonic()
        while (minutes := (time.monotonic() - started) / 60) < options.minutes:
            yield minutes / options.minutes


def play(options: argparse.Namespace, number: int, progress: float) -> Tensor:
    """Plays the games of one round with the saved weights, and returns their records."""
    # The earlier phases are too rough to improve weights that are already trained.
    phases = PHASES[-1:] if options.start_from else PHASES
    phase = next(it for it in phases if progress <= it.end)
    settings = [
        f"--seed={options.seed * 1_000_000 + number}",
        f"--games={round(phase.games * options.games)}",
        f"--depth={phase.depth}",
        f"--late-depth={phase.late_depth}",
        f"--exact-from={phase.exact_from}",
    ]
    # The games get a low priority, so that they do not slow down the thread that feeds the GPU.
    output = subprocess.check_output(["nice", options.program, "play", options.weights, *settings])
    return torch.from_numpy(np.frombuffer(output, np.uint8).reshape(-1, RECORD_BYTES).copy())


def fields(records: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the bitboards, the labels and the engine's evaluations."""
    numbers = records[:, BITBOARD_BYTES:].contiguous().view(torch.float32)
    return records[:, :BITBOARD_BYTES], numbers[:, 0], numbers[:, 1]


class Trainer:
    def __init__(self, network: Network, batch: int) -> None:
        self.network = network
        self.batch = batch
        others = [it for it in network.parameters() if it is not network.pattern_rows]
        groups = [
            {"params": [network.pattern_rows], "weight_decay": ROW_WEIGHT_DECAY},
            {"params": others, "weight_decay": 0},
        ]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def fit(self, rounds: list[Tensor], steps: int, rate_share: float) -> None:
        """Takes `steps` steps on positions that are drawn equally from each of `rounds`."""
        rates = [ROW_LEARNING_RATE, HEAD_LEARNING_RATE]
        for group, rate in zip(self.optimiser.param_groups, rates, strict=True):
            group["lr"] = rate_share * rate
        device = rounds[0].device
        count = -(-steps * self.batch // len(rounds))
        drawn = torch.cat([it[torch.randint(len(it), [count], device=device)] for it in rounds])
        order = torch.randperm(len(drawn), device=device)[: steps * self.batch]
        for rows in order.view(steps, self.batch):
            bitboards, labels, _ = fields(drawn[rows])
            scores, penalty = self.network(bitboards)
            loss = functional.huber_loss(scores, labels, delta=LARGE_ERROR)
            (loss + PENALTY_WEIGHT * penalty).backward()
            self.optimiser.step()
            self.optimiser.zero_grad()


def main() -> None:
    started = time.monotonic()
    options = parse_arguments()
    torch.manual_seed(options.seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    patterns = json.loads(subprocess.check_output([options.program, "patterns"]))
    network = Network(patterns).to(device)
    if options.start_from:
        try:
            network.load_bytes(options.start_from.read_bytes())
        except (OSError, ValueError) as error:
            raise SystemExit(f"cannot start from {options.start_from}: {error}") from error
    top_rate_share = CONTINUED_RATE_SHARE if options.start_from else 1
    if device.type == "cuda":
        network.score = torch.compile(network.score, dynamic=False)  # type: ignore[method-assign]
    trainer = Trainer(network, options.batch)

    options.weights.write_bytes(network.to_bytes())
    recent = [play(options, 0, 0).to(device)]
    positions = len(recent[0])
    with ThreadPoolExecutor(1) as background:
        for number, progress in enumerate(progress_by_round(options), 1):
            games = background.submit(play, options, number, progress)
            rate_share = top_rate_share * min(1, (1 - progress) / DECAY_SHARE)
            trainer.fit(recent, options.steps, rate_share)
            records = games.result().to(device)
            options.weights.write_bytes(network.to_bytes())
            recent = [*recent, records][-1 - int(RECENT_SHARE * number) :]
            positions += len(records)
            _, labels, evaluations = fields(records)
            print(
                f"round {number}, {time.monotonic() - started:.0f} s, {positions} positions:",
                f"the evaluation misses new labels by {(evaluations - labels).abs().mean():.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
