#!/usr/bin/env python3
"""Compare the Reversi engine of aireversi-tour with other engines, which are called peers.

Build the peers yourself and pass their paths. Each runs in the folder of its executable, so its
data files must be there. Use an idle machine.

Name the parts to run. "speed" times the solver on the FFO endgame test positions, and "exactness"
verifies its scores on all of them. "games" times it on positions from the WTHOR database of human
games, and "threads" on several threads. "perft" times the move generator. "evaluation" compares the
evaluation with the perfect-play scores in WTHOR files. "ntest", "rhino" and "previous" play matches
against those engines and an earlier version of ours, and "ladder" plays each level of our engine
against the level below it.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# These options make Edax search to the end of the game, with no opening book and with a hash table
# of 2^22 entries.
EDAX_FLAGS = ("-l", "60", "-book-usage", "off", "-h", "22")
# The sizes in bytes of the header and of one game in a WTHOR file, and the number of empty squares
# at which the file gives the perfect-play score.
WTHOR_HEADER, WTHOR_GAME, WTHOR_EMPTIES = 16, 68, 24
PROTOCOLS = ("line", "gtp", "nboard")


def run(*command: object, cwd: Path | None = None, typed: str | None = None) -> tuple[str, float]:
    """Return a command's output and its wall time."""
    started = time.perf_counter()
    words = [str(word) for word in command]
    done = subprocess.run(words, check=False, cwd=cwd, input=typed, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
    return done.stdout, time.perf_counter() - started


@contextmanager
def conversation(program: Path, *words: str) -> Iterator[Callable[[str, str], str]]:
    """Start a program. Yield a function that sends lines and awaits a reply with a given prefix."""
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        [program, *words], cwd=program.parent, text=True, stdin=pipe, stdout=pipe, stderr=quiet
    ) as peer:

        def ask(lines: str, awaited: str) -> str:
            assert peer.stdin and peer.stdout
            print(lines, file=peer.stdin, flush=True)
            return next(line for line in peer.stdout if line.lstrip().startswith(awaited))

        yield ask
        peer.kill()


def move_request(protocol: str, moves: str, position: str, limit_ms: int) -> list[tuple[str, str]]:
    """Return the lines that set up a position and that ask for a move, each with its reply."""
    if protocol == "gtp":
        # The moves do not show passes, so each is sent for both colours, and one is refused.
        plays = "".join(f"play b {it}\nplay w {it}\n" for it in re.findall("..", moves))
        colour = "b" if position.endswith("X") else "w"
        return [(f"clear_board\n{plays}1 name", "=1"), (f"genmove {colour}", "=")]
    if protocol == "nboard":
        game = f"(;GM[Othello]TY[8]BO[8 {position.replace('X', '*')}];)"
        return [(f"set game {game}\nping 1", "pong"), ("go", "===")]
    # The engine finds the legal moves itself, so the list of them need not be right.
    go = f"board {position}\nlegal a1\ngo movetime={limit_ms}"
    return [("newgame reversi black 1", "ready"), (go, "move")]


def edax_seconds(text: str) -> float:
    """Return the first time in `text`, which Edax writes as MINUTES:SECONDS, in seconds."""
    minutes, seconds = re.findall(r"(\d+):(\d+\.\d+)", text)[0]
    return 60 * int(minutes) + float(seconds)


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch

    def ours(self, *words: object) -> tuple[list[Json], float]:
        """Run aireversi-tour, and return its JSON output lines and its wall time."""
        output, seconds = run(self.options.ours, *words, "--json", cwd=self.scratch)
        return [json.loads(line) for line in output.splitlines()], seconds

    def write(self, name: str, lines: list[str]) -> Path:
        """Write a file into a new folder, so that jobs can run at the same time."""
        path = Path(tempfile.mkdtemp(dir=self.scratch)) / name
        path.write_text("".join(line + "\n" for line in lines))
        return path

    def problems(self, first: int, last: int) -> list[str]:
        """Return the FFO test positions numbered `first` to `last`, counting from 1."""
        files = [self.options.ffo / f"fforum-{span}.obf" for span in ("1-19", "20-39", "40-59")]
        lines = [line for file in files for line in file.read_text().splitlines()]
        return [line for line in lines if line.strip()][first - 1 : last]

    def solve(self, problems: list[str], threads: int = 1) -> tuple[float, list[Json]]:
        """Solve the problems, verify any scores that they list, and return the time and results."""
        more = ["--instructions", self.options.instructions] if self.options.instructions else []
        file = self.write("problems.obf", problems)
        found, seconds = self.ours("solve", file, "--threads", threads, *more)
        for problem, result in zip(problems, found, strict=True):
            # An FFO problem lists moves with their exact scores, as in `G8:+18`.
            scores = {m.lower(): int(s) for m, s in re.findall(r"(\w\d):([+-]?\d+)", problem)}
            if scores and not result["score"] == scores[result["move"]] == max(scores.values()):
                raise SystemExit(f"wrong: {result} for {problem}")
        return seconds, found

    def solve_beside_edax(self, problems: list[str], threads: int = 1) -> tuple[float, float]:
        """Return our time and Edax's, and verify that both find the same exact scores.

        Edax's time is the one that it reports, which excludes its start-up.
        """
        ours, found = self.solve(problems, threads)
        program, file = self.options.edax, self.write("edax.obf", problems)
        output, _ = run(program, *EDAX_FLAGS, "-n", threads, "-solve", file, cwd=program.parent)
        # Edax follows the depth of a search that was not exact with "@", so such a line is missed.
        scores = [int(score) for score in re.findall(r"\d\| +\d+ +([+-]\d+) ", output)]
        if scores != [result["score"] for result in found]:
            raise SystemExit(f"Edax did not find the scores of {found}:\n{output}")
        return ours, edax_seconds(output.split(" nodes in ")[-1])

    def compare_with_edax(self, name: str, problems: list[str]) -> None:
        """Time both engines in turn on small groups of problems, so that both meet the same load."""
        size = max(1, len(problems) // (16 * self.options.jobs))
        groups = [problems[start : start + size] for start in range(0, len(problems), size)]
        with ThreadPoolExecutor(self.options.jobs) as jobs:
            ours, theirs = map(sum, zip(*jobs.map(self.solve_beside_edax, groups), strict=True))
        print(f"{name}: {ours:.2f} s, Edax {theirs:.2f} s; ours takes {ours / theirs:.2f} of that")

    def solve_by_zebra(self, problems: list[str]) -> float:
        # The first 66 characters of a problem are the 64 squares, a space and the side to move.
        script = self.write("zebra.scr", [problem[:66] for problem in problems])
        program, out = self.options.zebra, self.scratch / "zebra.out"
        return run(program, "-n", 1, "-b", 0, "-script", script, out, cwd=program.parent)[1]

    def solve_by_ntest(self, problems: list[str]) -> float:
        seconds = 0.0
        with conversation(self.options.ntest, "x") as ask:
            ask("nboard 2\nset depth 36\nping 1", "pong")
            for problem in problems:
                board, started = problem[:66].replace("X", "*"), time.perf_counter()
                ask(f"set game (;GM[Othello]TI[60:00]TY[8]BO[8 {board}];)\ngo", "===")
                seconds += time.perf_counter() - started
        return seconds

    def speed(self) -> None:
        problems = self.problems(40, 49)
        if self.options.edax:
            self.compare_with_edax("FFO 40-49", problems)
        peers = [peer for peer in ("zebra", "ntest") if getattr(self.options, peer)]
        if peers or not self.options.edax:
            ours = self.solve(problems)[0]
            print(f"FFO 40-49: {ours:.2f} s")
        for peer in peers:
            theirs = getattr(self, f"solve_by_{peer}")(problems)
            print(f"  {peer}: {theirs:.2f} s; ours takes {ours / theirs:.2f} of that")

    def sample(self, empties: int) -> dict[str, str]:
        """Return some WTHOR games up to `empties` empty squares: their moves and last positions."""
        games = [moves for moves, _ in self.wthor_games(empties)]
        random.Random(empties).shuffle(games)
        del games[self.options.positions :]
        return dict(zip(games, (it["position"] for it in self.analyse(games)), strict=True))

    def games(self) -> None:
        for empties in self.options.empties:
            problems = [position + ";" for position in self.sample(empties).values()]
            self.compare_with_edax(f"{len(problems)} positions with {empties} empties", problems)

    def answer_times(self, protocol: str, games: dict[str, str], limit_ms: int) -> list[float]:
        """Ask for a move after each of `games`, and return the seconds that each answer takes."""
        times = []
        flags = ("engine", "--protocol", protocol, "--move", f"{limit_ms}ms")
        with conversation(self.options.ours, *flags) as ask:
            for moves, position in games.items():
                set_up, go = move_request(protocol, moves, position, limit_ms)
                ask(*set_up)
                started = time.perf_counter()
                ask(*go)
                times.append(time.perf_counter() - started)
        return times

    def interfaces(self) -> None:
        """Time solving through each interface, and check how well each keeps to a time limit."""
        for empties in self.options.empties:
            games = self.sample(empties)
            ours, edax = self.solve_beside_edax([position + ";" for position in games.values()])
            seconds = {"Edax": edax, "solve": ours}
            seconds |= {it: sum(self.answer_times(it, games, 3_600_000)) for it in PROTOCOLS}
            file = self.write("games.txt", list(games))
            seconds["analyse"] = self.ours("analyse", file, "--depth", empties)[1]
            means = (f"{name} {1000 * total / len(games):.2f}" for name, total in seconds.items())
            print(f"ms for a position with {empties} empties:", ", ".join(means))
        games = self.sample(40)
        for limit_ms in (10, 1000):
            longest = {it: max(self.answer_times(it, games, limit_ms)) for it in PROTOCOLS}
            answers = (f"{name} {1000 * seconds:.1f}" for name, seconds in longest.items())
            print(f"longest answer with a limit of {limit_ms} ms:", ", ".join(answers))

    def threads(self) -> None:
        for count in self.options.threads:
            ours, theirs = self.solve_beside_edax(self.problems(40, 49), count)
            print(f"FFO 40-49 on {count} threads: {ours:.2f} s, Edax {theirs:.2f} s")

    def exactness(self) -> None:
        seconds, found = self.solve(self.problems(1, 59), threads=2)
        nodes = sum(result["nodes"] for result in found)
        print(f"FFO 1-59: all exact, in {seconds:.0f} s on two threads, {nodes / 1e9:.1f} G nodes")

    def perft(self) -> None:
        ours = self.ours("perft", 12)[1]
        print(f"perft 12: {ours:.2f} s")
        if self.options.edax:
            # Edax counts each depth in turn and reports a separate time for each.
            program = self.options.edax
            output, _ = run(program, *EDAX_FLAGS, "-n", 1, cwd=program.parent, typed="perft 12\n")
            theirs = edax_seconds(output.split("\n  12,")[1])
            print(f"  edax: {theirs:.2f} s; ours takes {ours / theirs:.2f} of that")

    def analyse(self, games: list[str]) -> list[Json]:
        """Return the position after each list of moves, with its evaluation."""
        return self.ours("analyse", self.write("games.txt", games), "--depth", 1)[0]

    def wthor_games(self, empties: int) -> Iterator[tuple[str, int]]:
        """Yield the moves of each game until `empties` squares are left, and Black's perfect lead.

        The lead is that of the position with `WTHOR_EMPTIES` empty squares.
        """
        for file in sorted(self.options.wthor.glob("*.wtb")):
            data = file.read_bytes()
            if data[14] != WTHOR_EMPTIES:
                raise SystemExit(
                    f"the perfect scores of {file} are not for {WTHOR_EMPTIES} empties"
                )
            for at in range(WTHOR_HEADER, len(data), WTHOR_GAME):
                # Byte 7 of a game is black's number of discs after perfect play. The moves start
                # at byte 8. Each is 10 * row + column, or 0 if the game had already ended.
                moves = data[at + 8 : at + WTHOR_GAME - empties]
                if all(moves):
                    names = "".join(f"{'_abcdefgh'[m % 10]}{m // 10}" for m in moves)
                    yield names, 2 * data[at + 7] - 64

    def evaluation(self) -> None:
        games, black_leads = zip(*self.wthor_games(WTHOR_EMPTIES), strict=True)
        found = self.analyse(list(games))
        # The evaluation is for the side to move, so Black's lead is negated if White is to move.
        errors = [
            abs(result["evaluation"] - (lead if result["position"][-1] == "X" else -lead))
            for result, lead in zip(found, black_leads, strict=True)
        ]
        # `spread` is half the width of the 95% confidence interval of the mean.
        mean, spread = statistics.mean(errors), 1.96 * statistics.stdev(errors) / len(errors) ** 0.5
        print(f"evaluation: off by {mean:.2f} ± {spread:.2f} discs in {len(errors)} positions")

    def match(self, players: list[str], games: int, settings: list[str]) -> dict[str, float]:
        """Play a match, print the result, and return each player's mean thinking time per game."""
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        file = self.write(
            "match.toml", [f"players = {json.dumps(players)}", f"games = {games}", *settings]
        )
        summary = self.ours("run", file, "--out", out)[0][0]
        spent = dict.fromkeys(players, 0.0)
        for game in map(json.loads, (out / "games.jsonl").read_text().splitlines()):
            for number, turn in enumerate(game["turns"]):
                # Recorded times are rounded down to whole milliseconds, so 0.5 ms is added back.
                spent[game["players"][number % 2]] += (turn.get("ms", -0.5) + 0.5) / 1000 / games
        result = summary["pairings"][0]
        # The lower end of the 95% interval is converted from Elo to a percentage score.
        low = 100 / (1 + 10 ** (-result["elo_low"] / 400)) if result["elo_low"] is not None else 0
        print(
            f"{players[0]} against {players[1]}: {result['wins']}-{result['draws']}-{result['losses']},",
            f"{(100 * result['wins'] + 50 * result['draws']) / games:.1f}% (at least {low:.1f}%);",
            f"{spent[players[0]]:.2f} s and {spent[players[1]]:.2f} s a game;",
            f"{sum(forfeit['games'] for forfeit in summary['forfeits'])} forfeits",
        )
        return spent

    def peer_table(self, name: str, command: list[str], protocol: str) -> list[str]:
        """Return the lines of the TOML table that defines a peer in a tournament file."""
        keys = {"command": command, "protocol": protocol, "cwd": str(Path(command[0]).parent)}
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        return [f"[player.{name}]", *lines, 'clock.move = "5m"']

    def ntest(self) -> None:
        """Play against NTest, with equal thinking time for both sides.

        NTest searches to a fixed depth. A first match measures its time per game, and the second
        match gives the bundled engine that much time.
        """
        table = self.peer_table("ntest", [str(self.options.ntest), "x"], "nboard")
        table.append(f"options.depth = {self.options.ntest_depth}")
        players = ["strongest", "ntest"]
        seconds = self.match(players, 60, ["seed = 2", 'clock.move = "10ms"', *table])["ntest"]
        self.match(players, 400, [f'clock.game = "{int(1000 * seconds)}ms"', *table])

    def rhino(self) -> None:
        table = self.peer_table("rhino", [str(self.options.rhino), "-l", "4", "-b", "0"], "gtp")
        self.match(["strongest", "rhino"], 100, ['clock.game = "1s"', *table])

    def previous(self) -> None:
        command = [str(self.options.previous), "engine", "--protocol", "line"]
        table = ["[player.previous]", f"command = {json.dumps(command)}"]
        self.match(["strongest", "previous"], 400, ['clock.move = "100ms"', *table])

    def ladder(self) -> None:
        levels = ["random", "beginner", "intermediate", "advanced", "champion", "strongest"]
        for lower, higher in pairwise(levels):
            self.match([higher, lower], 1000 if lower == "random" else 200, ['clock.move = "20ms"'])


def main() -> None:
    # The options that each part requires.
    needs = {"speed": ["ffo"], "exactness": ["ffo"], "perft": [], "evaluation": ["wthor"]}
    needs |= {"games": ["wthor", "edax"], "threads": ["ffo", "edax"], "ladder": []}
    needs |= {"ntest": ["ntest"], "rhino": ["rhino"], "previous": ["previous"]}
    needs |= {"interfaces": ["wthor", "edax"]}

    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(needs))
    parser.add_argument("--ours", type=path, default="target/release/aireversi-tour")
    parser.add_argument("--ffo", type=path, help="a folder with fforum-1-19.obf and the others")
    parser.add_argument("--wthor", type=path, help="a folder of .wtb files")
    for peer, program in [
        ("edax", "Edax"),
        ("zebra", "scrzebra"),
        ("ntest", "ntest"),
        ("rhino", "gtp-rhino"),
        ("previous", "earlier aireversi-tour"),
    ]:
        parser.add_argument(f"--{peer}", type=path, help=f"the {program} program")
    parser.add_argument("--ntest-depth", type=int, default=12)
    parser.add_argument("--instructions", help="the instruction set with which ours solves")
    parser.add_argument(
        "--empties", type=int, nargs="+", default=[22, 24, 26], help="to solve from"
    )
    parser.add_argument("--positions", type=int, default=100, help="for each number of empties")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help='for "threads"')
    parser.add_argument("--jobs", type=int, default=1, help="how many to solve at the same time")
    options = parser.parse_args()
    for part in options.parts:
        for needed in needs[part]:
            if not getattr(options, needed):
                parser.error(f"{part} needs --{needed}")
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            measure: Callable[[], None] = getattr(Benchmark(options, Path(scratch)), part)
            measure()


if __name__ == "__main__":
    main()
