"""Tests of the Python package, against the real `aireversi-tour` on the PATH."""

import json
import multiprocessing
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

import aireversi

START = "---------------------------OX------XO--------------------------- X"


@pytest.fixture(scope="module")
def rows(tmp_path_factory: pytest.TempPathFactory) -> list[dict[str, Any]]:
    out = tmp_path_factory.mktemp("set")
    command: list[str | Path] = [aireversi.program(), "dataset", "--positions", "40", "--out", out]
    subprocess.run(command, check=True)
    return [json.loads(line) for line in (out / "train.jsonl").read_text().splitlines()]


def as_trl_calls(row: dict[str, Any], completions: list[Any]) -> list[float]:
    columns = {key: [value] * len(completions) for key, value in row.items()}
    prompts = columns.pop("prompt")
    return aireversi.reward(
        prompts=prompts, completions=completions, trainer_state=object(), **columns
    )


def test_rewards_are_in_the_order_of_the_scores(rows: list[dict[str, Any]]) -> None:
    for row in rows:
        ranked = sorted(zip(row["scores"], row["legal_moves"], strict=True))
        replies = ["no idea", "D4", *(f"I play {move}." for _, move in ranked)]
        rewards = as_trl_calls(row, replies)
        assert rewards[0] < rewards[1] < rewards[2] and rewards[-1] == 1
        assert rewards == sorted(rewards)
        assert len(set(rewards[2:])) == len(set(row["scores"]))
        messages = [[{"role": "assistant", "content": reply}] for reply in replies]
        assert as_trl_calls(row, messages) == rewards
        assert as_trl_calls(row, [row["completion"]]) == [1]


def test_any_text_of_a_model_is_graded() -> None:
    replies = ["\ud83d\nD3", "\0\n\n\u2028", "think " * 50_000 + '\n{"move": "D3"}'] * 20
    grades = aireversi.grade({"position": START, "reply": reply} for reply in replies)
    assert [it["move"] for it in grades] == ["d3", None, "d3"] * 20


def test_a_bad_row_is_named_and_does_not_affect_the_next_call() -> None:
    positions = [START] * 40 + ["XO"] + [START] * 40
    with pytest.raises(ValueError, match="at index 40: as a position of reversi"):
        aireversi.reward(["d3"] * 81, position=positions)
    with pytest.raises(ValueError, match="`position` must be a list"):
        aireversi.reward(["d3"], position=START)
    with pytest.raises(ValueError, match="there is no `position`"):
        aireversi.reward(["d3"], prompts=["Your move?"])
    assert aireversi.reward(["a1"], position=[START]) == [-0.5]
    assert aireversi.reward([]) == []


def moves_read(move: str) -> set[str | None]:
    return {it["move"] for it in aireversi.grade([{"position": START, "reply": move}] * 300)}


def test_threads_and_forked_workers_each_get_their_own_results() -> None:
    moves = ["d3", "c4", "f5", "e6"]
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(moves_read, moves)) == [{move} for move in moves]
    with multiprocessing.get_context("fork").Pool(2) as workers:
        assert workers.map(moves_read, moves) == [{move} for move in moves]
    assert moves_read("a1") == {"a1"}
    assert pickle.loads(pickle.dumps(aireversi.reward)) is aireversi.reward
