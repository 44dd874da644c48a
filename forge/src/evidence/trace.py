"""Runs a Python player, and reports what its code did with the last line that it read.

The report goes to standard error whenever the player waits for a line, and when it ends. The forge
takes the last one.
"""

from __future__ import annotations

import json
import linecache
import runpy
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

MIN_LINES = 3
MAX_LINES = 6
MAX_VARIABLES = 6
MAX_CHARS = 110
ANONYMOUS = ("<lambda>", "<genexpr>", "<listcomp>")
PLAIN_TYPES = (str, int, bool, type(None), list, tuple, set)


class DelayedOutput:
    """Stands in for standard output, and delays each flush until the report has been written.

    The referee kills a player as soon as it reads a wrong answer, so a later report could be lost.
    """

    def __init__(self) -> None:
        self.stdout = sys.stdout
        self.is_flush_pending = False

    def flush(self) -> None:
        self.is_flush_pending = True

    def flush_pending(self) -> None:
        if self.is_flush_pending:
            self.stdout.flush()
        self.is_flush_pending = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stdout, name)


class Trace:
    def __init__(self, script: str) -> None:
        self.script = script
        self.output = DelayedOutput()
        self.stdin = sys.stdin
        self.last_input = ""
        self.lines: list[int] = []
        self.earlier_lines: list[int] = []
        self.frame: FrameType | None = None
        self.variables: dict[str, Any] = {}

    def on_event(self, frame: FrameType, event: str, _argument: object) -> Any:
        if frame.f_code.co_filename != self.script:
            return None
        if event == "line":
            self.frame = frame
            if frame.f_lineno not in self.lines:
                self.lines.append(frame.f_lineno)
        elif event == "return" and frame.f_code.co_name not in ANONYMOUS:
            self.note_variables(frame)
        return self.on_event

    def note_variables(self, frame: FrameType) -> None:
        found = dict(frame.f_locals)
        attributes = getattr(found.get("self"), "__dict__", {})
        found.update({f"self.{name}": value for name, value in attributes.items()})
        for name, value in found.items():
            if type(value) in PLAIN_TYPES and not name.startswith("_"):
                self.variables[name] = value

    def report(self) -> None:
        if not self.last_input or not self.frame:
            return
        self.note_variables(self.frame)
        # The lines that lead back to reading are the same for every input, and show nothing.
        numbers, earlier = self.lines[:], self.earlier_lines[:]
        while len(numbers) > MIN_LINES and earlier and numbers[-1] == earlier.pop():
            numbers.pop()
        lines = [linecache.getline(self.script, number).strip() for number in numbers]
        variables = [f"{name} = {value!r}" for name, value in self.variables.items()]
        report = {
            "input": self.last_input.strip()[:MAX_CHARS],
            "lines": [line[:MAX_CHARS] for line in lines[-MAX_LINES:]],
            "variables": [variable[:MAX_CHARS] for variable in variables[:MAX_VARIABLES]],
        }
        print("\nTRACE", json.dumps(report), file=sys.stderr, flush=True)

    # The methods below stand in for those of standard input.

    def readline(self) -> str:
        self.report()
        self.output.flush_pending()
        self.last_input = self.stdin.readline()
        if not self.last_input:
            # Some players would go on reading for ever.
            sys.exit()
        self.earlier_lines, self.lines = self.lines, []
        self.variables = {}
        return self.last_input

    def __iter__(self) -> Iterator[str]:
        return iter(self.readline, "")

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stdin, name)


def main() -> None:
    sys.argv.pop(0)
    trace = Trace(sys.argv[0])
    sys.stdin, sys.stdout = trace, trace.output
    sys.settrace(trace.on_event)
    try:
        runpy.run_path(trace.script, run_name="__main__")
    except Exception:  # noqa: BLE001
        # The traceback is known from the run without a trace, and would push out the report.
        sys.exit(1)
    finally:
        sys.settrace(None)
        trace.report()
        sys.stdout = trace.output.stdout


if __name__ == "__main__":
    main()
