#!/usr/bin/env python3
"""Measure the overhead of the runner, aireversi-tour, using players that answer instantly.

Each figure covers the entire command: start-up, recording the games, computing the standings and
writing the HTML report. Use an idle machine. GNU time must be installed.

Name the parts to run. "moves" measures the time per move of a player program. "library" measures
the games per second of a player that is a dynamic library. "million" measures the time and memory
of very large runs.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REPEATS = 3


def run(command: list[object], cwd: Path, pinned: bool = False) -> tuple[str, float, float]:
    """Return a command's output, its wall time and its peak memory in MB.

    If `pinned` is set, the command and its child processes all run on one core.
    """
    pin = ["taskset", "-c", max(os.sched_getaffinity(0))] if pinned else []
    # GNU time measures the memory. For a direct child of this script, the kernel would report at
    # least the script's own memory use.
    words = [str(word) for word in ["time", "-f", "%M", *pin, *command]]
    started = time.perf_counter()
    ran = subprocess.run(words, cwd=cwd, text=True, capture_output=True, check=False)
    if ran.returncode != 0:
        raise SystemExit(f"{command} failed:\n{ran.stderr}")
    return ran.stdout, time.perf_counter() - started, int(ran.stderr.split()[-1]) / 1024


class Benchmark:
    def __init__(self, ours: Path, scratch: Path) -> None:
        self.ours, self.scratch = ours, scratch
        build: list[object] = ["cc", "-O2", "-I", ROOT / "protocols/line/include"]
        build.append(ROOT / "benchmarks/instant.c")
        run([*build, "-o", "instant"], scratch)
        run([*build, "-shared", "-fPIC", "-DLIBRARY", "-o", "libinstant.so"], scratch)
        (scratch / "in-process.toml").write_text('library = "libinstant.so"\nisolate = false\n')

    def match(self, player: str, games: int, pinned: bool) -> tuple[Path, float, float]:
        """Play `player` against itself. Return the results folder, the seconds and the peak MB."""
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        options = ["--games", games, "--concurrency", 1, "--out", out, "--json"]
        summary, seconds, memory = run(
            [self.ours, "match", player, player, *options], self.scratch, pinned
        )
        if json.loads(summary)["forfeits"]:
            raise SystemExit(f"there were forfeits: {summary}")
        return out, seconds, memory

    def moves(self) -> None:
        """Compare the time per move with a bare round trip of one byte between two processes."""
        for pinned, games in ((True, 5000), (False, 1500)):
            trips, costs = [], []
            for _ in range(REPEATS):
                # `instant ping N` times N round trips, and prints the seconds that one takes.
                trips.append(float(run(["./instant", "ping", 50 * games], self.scratch, pinned)[0]))
                out, seconds, _ = self.match("./instant", games, pinned)
                # The saved games have this text once for each move that a player chose.
                costs.append(seconds / (out / "games.jsonl").read_text().count('"by":"player"'))
            trip, cost = statistics.median(trips), statistics.median(costs)
            where = "on one core" if pinned else "unpinned"
            print(
                f"{where}: {cost * 1e6:.1f} µs a move, or {cost / trip:.2f} round trips of {trip * 1e6:.1f} µs"
            )

    def library(self) -> None:
        seconds = statistics.median(
            self.match("in-process.toml", 30_000, True)[1] for _ in range(REPEATS)
        )
        print(
            f"a library in the runner's process: {30_000 / seconds:.0f} games a second on one core"
        )

    def million(self) -> None:
        for games in (100_000, 1_000_000):
            out, seconds, memory = self.match("in-process.toml", games, False)
            print(f"{games} games: {seconds:.1f} s, {memory:.0f} MB")
            for command in ("report", "resume"):
                _, seconds, memory = run([self.ours, command, out], self.scratch)
                print(f"  {command}: {seconds:.1f} s, {memory:.0f} MB")
            print(f"  report.html: {(out / 'report.html').stat().st_size / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["moves", "library", "million"])
    parser.add_argument("--ours", type=Path, default=ROOT / "target/release/aireversi-tour")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.ours.absolute(), Path(scratch))
        for part in options.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
