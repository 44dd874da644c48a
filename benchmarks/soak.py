#!/usr/bin/env python3
"""Run faulty players and a failing model server for a long time, and check that no data is lost.

Two tests run at once. In the first, one runner (an aireversi-tour process) stays alive while its
child processes are killed, and it is monitored for resource leaks. In the second, runners are
repeatedly killed with SIGKILL and resumed until their tournaments finish.
"""

import argparse
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

FAKE_SERVER = Path(__file__).resolve().parents[1] / "tests/e2e/fake_llama_server.py"
# The ways in which the fake server can fail. "G" is a reply of noise, and the numbers are HTTP
# statuses.
FAULTS = ["empty", "crash", "G", "500", "429", "stall", "cut", "silent", "freeze"]
MAX_GROWTH_MB = 5
# A player that, in 1 of 25 turns, exits, hangs, plays an illegal move, floods an output or crashes.
FLAKY_BOT = """#!/usr/bin/env bash
while read -r word rest; do
    case $word in
    hello) echo hello ;;
    newgame) echo ready ;;
    legal) first=${rest%% *} ;;
    go) case $((RANDOM % 150)) in
        0) exit 3 ;;
        1) sleep 1000 ;;
        2) echo "move z9" ;;
        3) yes ;;
        4) sleep 1000 & kill -SEGV $$ ;;
        5) head -c 100000 /dev/urandom >&2; echo "move $first" ;;
        *) echo "move $first" ;;
        esac ;;
    quit) exit ;;
    esac
done
"""
TOURNAMENT = """
game = "{game}"
players = ["model", "./flaky", "random"]
games = {games}
clock.move = "500ms"
[player.model]
builtin = "vision"
view.size = 128
model = {{ binary = "./llama-server", file = "model.gguf", mmproj = "model.gguf", timeout = "3s" }}
"""


class SoakEnv:
    """A tournament folder. Its processes are identified by an inherited environment variable."""

    def __init__(self, folder: Path, binary: Path, game: str, games: int) -> None:
        self.folder, self.binary = folder, binary
        folder.mkdir()
        # The fake server reads this configuration from its model file. Every 50th request fails.
        behaviour: dict[str, Any] = {"nature": "uniform", "think_seconds": 0.05}
        behaviour["faults"] = {str(n): random.choice(FAULTS) for n in range(50, 100_000, 50)}
        if game == "tetris":
            answers = [{"target_rot": n % 4, "target_x": n % 10} for n in range(23)]
            behaviour["replies"] = [json.dumps(answer) for answer in answers]
        server = f'#!/bin/sh\nexec "{sys.executable}" "{FAKE_SERVER}" "$@"\n'
        for name, text in {
            "model.gguf": json.dumps(behaviour),
            "llama-server": server,
            "flaky": FLAKY_BOT,
            "t.toml": TOURNAMENT.format(game=game, games=games),
        }.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)

    def start(self, *options: str) -> subprocess.Popen[bytes]:
        command = [str(self.binary), "run", "t.toml", "--out", "run", *options]
        marked = os.environ | {"SOAK": str(self.folder)}
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(command, cwd=self.folder, env=marked, stdout=log, stderr=log)

    def processes(self) -> dict[int, bytes]:
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"SOAK={self.folder}\0".encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "cmdline").read_bytes()
        return found

    def expect_no_process(self) -> None:
        deadline = time.monotonic() + 10
        while left := self.processes():
            assert time.monotonic() < deadline, f"still running after the runner exited: {left}"
            time.sleep(0.05)

    def lines(self, name: str) -> list[Any]:
        """Return the complete JSON lines of a file that the runner saved, or [] if it is absent."""
        with suppress(FileNotFoundError):
            complete_lines = (self.folder / "run" / name).read_text().split("\n")[:-1]
            return [json.loads(line) for line in complete_lines]
        return []


def resources(env: SoakEnv, runner: int) -> tuple[float, int, int]:
    """Return the runner's memory in MB, its open files, and its process count including zombies."""
    proc = Path(f"/proc/{runner}")
    pages = int((proc / "statm").read_text().split()[1])
    processes = set(env.processes())
    for children in proc.glob("task/*/children"):
        processes |= {int(child) for child in children.read_text().split()}
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, len(os.listdir(proc / "fd")), len(processes)


def leak_test(env: SoakEnv, seconds: int) -> dict[str, Any]:
    """Keep one runner alive while killing its children, and check that it leaks no resources."""
    runner, samples, kills = env.start("--for", f"{seconds}s"), [], 0
    end = time.monotonic() + seconds - 5
    while time.monotonic() < end:
        time.sleep(1)
        assert runner.poll() is None, f"the runner ended early; see {env.folder}/log"
        samples.append(resources(env, runner.pid))
        children = env.processes().items()
        # The watchdog is spared. It is the helper that kills the children if the runner dies.
        targets = [pid for pid, line in children if pid != runner.pid and b"watchdog" not in line]
        if targets and len(samples) > 10 and random.random() < 0.1:
            with suppress(ProcessLookupError):
                os.kill(random.choice(targets), signal.SIGKILL)
                kills += 1
    # Exit code 3 means that the run is unfinished, here because its time (`--for`) is up.
    assert runner.wait() == 3
    env.expect_no_process()
    ids = [game["id"] for game in env.lines("games.jsonl")]
    assert len(ids) == len(set(ids))
    # Resource use in the second fifth of the test, after start-up, is compared with the last fifth.
    fifth = len(samples) // 5
    early, late = (
        [round(statistics.median(column), 1) for column in zip(*part, strict=True)]
        for part in (samples[fifth : 2 * fifth], samples[-fifth:])
    )
    # These are the allowed increases in memory, open files and processes.
    allowed = [MAX_GROWTH_MB, 8, 2]
    assert all(b - a <= most for a, b, most in zip(early, late, allowed, strict=True)), (
        early,
        late,
    )
    return {
        "games": len(ids),
        "children killed": kills,
        "servers": Counter(incident["event"] for incident in env.lines("incidents.jsonl")),
        "MB, descriptors and processes, early and late": [early, late],
    }


def resume_test(env: SoakEnv) -> Counter[str]:
    """Kill and resume a run until it ends. Check that saved answers stay unchanged and in order."""
    tally: Counter[str] = Counter()
    finished: list[Any] = []
    saved: dict[int, list[tuple[str, int]]] = {}
    while True:
        runner = env.start()
        with suppress(subprocess.TimeoutExpired):
            assert runner.wait(random.uniform(0.05, 8)) in (0, 3), f"see {env.folder}/log"
        runner.kill()
        is_over = runner.wait() == 0
        env.expect_no_process()
        games = env.lines("games.jsonl")
        assert games[: len(finished)] == finished, "a finished game was lost or changed"
        finished = games
        if is_over:
            break
        tally["kills"] += 1
        # Each unfinished game has a journal, a file with the answers so far. An answer of the model
        # is identified by its text and the milliseconds that it took.
        for journal in (env.folder / "run").glob("journal/*.jsonl"):
            answers = [
                (
                    line["info"]["reply"],
                    line["used"]["secs"] * 1000 + line["used"]["nanos"] // 10**6,
                )
                for line in env.lines(f"journal/{journal.name}")
                if "reply" in line["info"]
            ]
            before = saved.get(int(journal.stem), [])
            assert answers[: len(before)] == before, "a saved answer was lost"
            saved[int(journal.stem)] = answers
    assert sorted(game["id"] for game in games) == list(range(len(games)))
    for game in games:
        turns = [*game["turns"], game.get("last_turn", {})]
        attempts = [attempt for turn in turns for attempt in turn.get("attempts", [])]
        recorded = [(attempt["reply"], attempt["ms"]) for attempt in attempts if "reply" in attempt]
        before = saved.get(game["id"], [])
        assert recorded[: len(before)] == before, f"game {game['id']} asked again"
        # `detail` begins with the name of the player that forfeited. Only the flaky bot may do so.
        assert not game.get("detail", "").startswith(("model", "random")), game["detail"]
        tally.update({"games": 1, "saved answers": len(before), game["end"]: 1})
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--binary", type=Path, default="target/release/aireversi-tour")
    options = parser.parse_args()
    seconds, binary = int(60 * options.minutes), options.binary.resolve()
    folder, end = Path(tempfile.mkdtemp(prefix="soak-")), time.monotonic() + seconds
    print(f"The runs are in {folder}", file=sys.stderr)
    with ThreadPoolExecutor() as pool:
        leak_result = pool.submit(
            leak_test, SoakEnv(folder / "steady", binary, "reversi", 10**5), seconds
        )
        tally: Counter[str] = Counter()
        while time.monotonic() < end:
            game = ["reversi", "tetris"][tally["runs"] % 2]
            tally += resume_test(SoakEnv(folder / str(tally["runs"]), binary, game, 6))
            tally["runs"] += 1
        print(json.dumps({"left alive": leak_result.result(), "killed": tally}, indent=2))


if __name__ == "__main__":
    main()
