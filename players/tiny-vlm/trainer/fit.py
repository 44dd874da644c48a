"""Trains the model, and saves it as a PyTorch checkpoint."""

import argparse
import random
import time
from dataclasses import asdict
from pathlib import Path

import torch
from torch import nn

from dialogues import DialogueBuilder
from muon import Muon
from network import Model, Shape
from objective import Objective
from pictures import Pictures
from positions import PositionStream
from questions import load_questions
from vocabulary import Vocabulary

WEIGHT_DECAY = 0.1
MAX_GRADIENT_NORM = 1.0
# The learning rate rises during the first 1% of the steps, and falls to 0 during the last 70%.
WARMUP_SHARE = 0.01
DECAY_SHARE = 0.7

# How many times during training the mean loss and metrics are printed and the checkpoint is saved.
REPORTS = 40


def absolute(text: str) -> Path:
    """Keeps a program in the current folder from being looked up on the PATH."""
    return Path(text).absolute()


def shape(text: str) -> Shape:
    return Shape(*map(int, text.split(",")))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("data_program", type=absolute, help="the program tiny-vlm-data")
    parser.add_argument("checkpoint", type=Path, help="the file to write")
    parser.add_argument("--start-from", type=Path, help="a checkpoint to train further")
    parser.add_argument("--learning-rate", type=float, default=3e-3, help="its highest value")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the games and weights")
    parser.add_argument("--steps", type=int, default=13_500, help="the number of training steps")
    parser.add_argument("--batch", type=int, default=4096, help="the positions in each step")
    parser.add_argument("--positions", type=int, default=24_000_000, help="how many to label")
    parser.add_argument("--depth", type=int, default=5, help="the search depth of the labels")
    parser.add_argument(
        "--exact-from", type=int, default=13, help="label exactly from this many empty squares"
    )
    parser.add_argument(
        "--other-share", type=float, default=1.0, help="the share labelled outside the late game"
    )
    sizes = "width, layers, heads and feed-forward width"
    parser.add_argument("--tower", type=shape, default="256,14,8,512", help=f"its {sizes}")
    parser.add_argument("--decoder", type=shape, default="128,3,4,256", help=f"its {sizes}")
    return parser.parse_args()


class Optimiser:
    """Uses Muon for the inner matrices, which it trains faster, and AdamW for everything else."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        matrices: list[nn.Parameter] = []
        others: list[nn.Parameter] = []
        for name, parameter in objective.named_parameters():
            is_inner = any(part in name for part in (".blk.", ".mm.", ".patch_embd."))
            (matrices if is_inner and parameter.dim() == 2 else others).append(parameter)
        self.muon = Muon(matrices, WEIGHT_DECAY)
        self.adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)

    def step(self, learning_rate: float) -> None:
        nn.utils.clip_grad_norm_(self.objective.parameters(), MAX_GRADIENT_NORM)
        self.muon.step(learning_rate)
        self.adam.param_groups[0]["lr"] = learning_rate
        self.adam.step()
        self.objective.zero_grad()


def learning_rate_share(step: int, steps: int) -> float:
    warmup = (step + 1) / (WARMUP_SHARE * steps)
    decay = (steps - step) / (DECAY_SHARE * steps)
    return min(warmup, 1, decay)


def main() -> None:
    started = time.monotonic()
    options = parse_arguments()
    random.seed(options.seed)
    torch.manual_seed(options.seed)
    has_gpu = torch.cuda.is_available()
    device = torch.device("cuda" if has_gpu else "cpu")

    labelling = [
        f"--depth={options.depth}",
        f"--exact-from={options.exact_from}",
        f"--other-share={options.other_share}",
    ]
    command = [options.data_program, "positions", f"--seed={options.seed}", *labelling]
    # The labelling gets a low priority, so that it does not slow down the thread that feeds the GPU.
    positions = PositionStream(["nice", *command], options.positions, device)
    questions = load_questions(options.data_program)
    vocabulary = Vocabulary.of(questions)
    model = Model(options.tower, options.decoder, len(vocabulary))
    if options.start_from:
        model.load_state_dict(torch.load(options.start_from, map_location="cpu")["weights"])
    builder = DialogueBuilder(questions, vocabulary, device)
    objective = Objective(model, Pictures(questions, device), builder).to(device)
    optimiser = Optimiser(objective)
    if has_gpu:
        # Turning these two attention kernels off leaves the memory-efficient one, which is the
        # fastest for such short sequences.
        torch.backends.cuda.enable_cudnn_sdp(False)
        torch.backends.cuda.enable_flash_sdp(False)
        for block in [*model.v.blk, *model.decoder.blk]:
            block.compile(dynamic=False)

    history = []
    for step in range(options.steps):
        batch = positions.sample(options.batch, step / options.steps)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_gpu):
            loss = objective(batch)
        loss.backward()
        optimiser.step(options.learning_rate * learning_rate_share(step, options.steps))
        history.append({"loss": loss.detach(), **objective.figures})

        if (step + 1) * REPORTS // options.steps > step * REPORTS // options.steps:
            means = {key: torch.stack([it[key] for it in history]).mean() for key in history[0]}
            figures = ", ".join(f"{key} {value:.4f}" for key, value in means.items())
            elapsed = time.monotonic() - started
            print(f"step {step + 1}, {elapsed:.0f} s, {positions.received} labelled: {figures}")
            history.clear()
            checkpoint = {
                "tower": asdict(options.tower),
                "decoder": asdict(options.decoder),
                "pieces": vocabulary.pieces,
                "weights": model.state_dict(),
            }
            torch.save(checkpoint, options.checkpoint)


if __name__ == "__main__":
    main()
