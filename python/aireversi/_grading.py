"""Grades replies through a running `aireversi-tour grade`, so that they are read as in a probe."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import re
import subprocess
import threading
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, Literal, TypedDict

from ._program import program

# The columns of a dataset that `aireversi-tour grade` reads. The others may hold pictures.
COLUMNS = (
    "position",
    "board",
    "side",
    "transcript",
    "task",
    "legal_moves",
    "scores",
    "grader",
    "choices",
    "reply_format",
    "finish_reason",
    "stop_reason",
)

# The results of this many lines fit into a pipe on any system. So the program never waits for us to
# read while we wait for it to read.
LINES_PER_EXCHANGE = 32


class _RequiredKeys(TypedDict):
    verdict: Literal["legal", "illegal", "exact", "inexact", "unreadable"]
    move: str | None
    loss: float | None
    best_move: str | None
    reward: float


class Grade(_RequiredKeys, total=False):
    """The result for one reply, with the keys that `aireversi-tour grade` writes."""

    kind: str
    read: str
    grader: str


class _Grader:
    """Keeps one process running, because starting it takes as long as grading hundreds of replies."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def close(self) -> str:
        """End the process, and return what it wrote to standard error."""
        process, self.process = self.process, None
        if process is None:
            return ""
        return process.communicate()[1].decode(errors="replace")

    def grade(self, lines: Iterable[bytes]) -> list[Grade]:
        results: list[Grade] = []
        remaining = iter(lines)
        with self.lock:
            try:
                while batch := list(islice(remaining, LINES_PER_EXCHANGE)):
                    self.exchange(batch, results)
            except BaseException:
                # Unread results would be taken for those of the next call.
                self.close()
                raise
        return results

    def exchange(self, lines: list[bytes], results: list[Grade]) -> None:
        if self.process is None or self.process.poll() is not None:
            self.close()
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(
                [program(), "grade", "--no-summary"],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env={**os.environ, "NO_COLOR": "1"},
            )
        assert self.process.stdin and self.process.stdout
        # The program ends at a bad line, and its message is read below.
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(b"\n".join(lines) + b"\n")
            self.process.stdin.flush()
        for _ in lines:
            if not (line := self.process.stdout.readline()):
                # The program counts the lines of all calls, which would mean nothing to the caller.
                cause = re.sub(r"^error: (standard input, line \d+: )?", "", self.close().strip())
                raise ValueError(f"cannot grade the reply at index {len(results)}: {cause}")
            result = json.loads(line)
            del result["line"]
            results.append(result)


def _plain(value: Any) -> Any:
    """Convert an array of NumPy or PyTorch, which a formatted dataset has in place of a list."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a reply or a column cannot hold a {type(value).__name__}")
    return value.tolist()


_encode = json.JSONEncoder(ensure_ascii=False, default=_plain).encode
_grader = _Grader()
atexit.register(_grader.close)
# A forked worker needs its own process, or it would read the results of its parent.
os.register_at_fork(after_in_child=_grader.reset)


def _line(row: Mapping[str, Any]) -> bytes:
    if isinstance(row, str):
        raise TypeError('give a list of dictionaries; for a DataFrame, use to_dict("records")')
    text = _encode({key: row[key] for key in (*COLUMNS, "reply") if key in row})
    # A model's text may hold half of a surrogate pair, which UTF-8 cannot express.
    return text.encode(errors="ignore")


def grade(rows: Iterable[Mapping[str, Any]]) -> list[Grade]:
    """Grade the `reply` of each row.

    A row has the keys of a line for `aireversi-tour grade`: a row of a dataset with `reply` added,
    or just `position` and `reply`. An invalid row raises `ValueError`.
    """
    return _grader.grade(map(_line, rows))


def reward(completions: Sequence[str | Sequence[Mapping[str, Any]]], **columns: Any) -> list[float]:
    """Return the reward of each completion, as TRL's `reward_funcs` expect.

    A completion is a string or a list of messages. Each column has one item for each completion.
    A legal move earns from 0, for the worst, to 1, for the best. An illegal move earns -0.5, and an
    unreadable reply -1.
    """
    used = {"reply": completions} | {key: columns[key] for key in COLUMNS if key in columns}
    for key, column in used.items():
        if isinstance(column, str) or len(column) != len(completions):
            name = "completions" if key == "reply" else key
            raise ValueError(f"`{name}` must be a list with one item for each completion")
    return [it["reward"] for it in grade(dict(zip(used, row)) for row in zip(*used.values()))]
