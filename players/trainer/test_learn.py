"""Tests the engine's trainer with the real engine. `SELF_PLAY` must name the program `self-play`."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import torch

from evaluation import Network
from learn import fields, play

PROGRAM = Path(os.environ["SELF_PLAY"])
SCRIPT = Path(__file__).with_name("learn.py")
BUNDLED = Path(__file__).parents[1] / "engine/weights.bin"


def games_of(weights: Path) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    options = argparse.Namespace(
        program=PROGRAM, weights=weights, seed=99, games=200, start_from=None
    )
    return fields(play(options, number=0, progress=0))


def test_the_engine_computes_the_same_scores_as_pytorch(tmp_path: Path) -> None:
    torch.manual_seed(1)
    network = Network(json.loads(subprocess.check_output([PROGRAM, "patterns"])))
    # Some weights start at zero, where a wrong layout would not show.
    with torch.no_grad():
        for weights in network.parameters():
            weights.add_(0.1 * torch.randn_like(weights))
        (tmp_path / "weights.bin").write_bytes(network.to_bytes())
        bitboards, _, evaluations = games_of(tmp_path / "weights.bin")
        scores, _ = network(bitboards)
    assert scores.std() > 3
    assert (scores.clamp(-64, 64) - evaluations).abs().max() < 0.5


def test_a_short_training_learns_to_score_new_games(tmp_path: Path) -> None:
    weights = tmp_path / "weights.bin"
    sizes = ["--rounds=3", "--games=1000", "--steps=15", "--batch=512"]
    subprocess.run([sys.executable, SCRIPT, PROGRAM, weights, *sizes], check=True)
    _, labels, evaluations = games_of(weights)
    assert (evaluations - labels).abs().mean() < 0.9 * labels.abs().mean()


def test_a_training_starts_from_exactly_the_given_weights(tmp_path: Path) -> None:
    weights = tmp_path / "weights.bin"
    command = [sys.executable, str(SCRIPT), str(PROGRAM), str(weights), "--rounds=0", "--games=2"]
    subprocess.run([*command, f"--start-from={BUNDLED}"], check=True)
    assert weights.read_bytes() == BUNDLED.read_bytes()

    command.append(f"--start-from={SCRIPT}")
    refused = subprocess.run(command, capture_output=True, text=True, check=False)
    assert refused.returncode == 1
    assert "learn.py: it is not a file of weights" in refused.stderr
