#!/usr/bin/env python3
"""Measures the ladder: the bundled players of known strength that `rate` and `probe` compare with.

    python3 benchmarks/ladder.py target/ladder

Each rung plays its two nearest stronger rungs, and one fit of all games gives the ratings. A probe
of some rungs gives what they lose a move. The result replaces runner/plan/ladder.json. The runs are
kept in the given folder, so a stopped measurement continues where it was.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LEVELS = ["beginner", "intermediate", "advanced", "champion", "strongest"]

# The rungs, weakest first, each with the most games that it plays against one opponent. Slow rungs
# play fewer.
RUNGS = {
    "random": 4000,
    "beginner": 4000,
    "intermediate[random_moves=0.6]": 4000,
    "intermediate[random_moves=0.3]": 4000,
    "intermediate": 4000,
    "advanced[depth=1]": 4000,
    "advanced[depth=2]": 4000,
    "advanced[depth=3]": 4000,
    "advanced[depth=4]": 4000,
    "strongest[depth=1]": 4000,
    "advanced": 1000,
    "strongest[depth=3]": 2000,
    "strongest[depth=4]": 2000,
    "champion": 150,
    "strongest[depth=5]": 2000,
    "strongest[depth=6]": 1000,
    "strongest[depth=8]": 1000,
    "strongest[depth=10]": 1000,
    "strongest[depth=12]": 600,
    "strongest[depth=14]": 300,
    "strongest[depth=16]": 200,
}

# A probe is calibrated on these rungs. `beginner` loses more discs than `random`, although it wins
# more games. The rungs of `strongest` share their engine with the grader, which flatters them.
PROBED = [
    "random",
    "intermediate[random_moves=0.6]",
    "intermediate[random_moves=0.3]",
    "intermediate",
    "advanced",
    "champion",
]
POSITIONS = 3000
# Users seldom choose this seed, so the ladder is not measured on their openings and positions.
SEED = 9001


def options_of(rung: str) -> dict[str, str] | None:
    """Returns the options of the bundled player `search` that make this rung."""
    level, _, settings = rung.removesuffix("]").partition("[")
    if level == "random":
        return None
    key, _, value = settings.partition("=")
    return {"level": str(LEVELS.index(level) + 1), **({key: value} if key else {})}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the folder for the runs")
    parser.add_argument("--program", type=Path, default=ROOT / "target/release/aireversi-tour")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    def run(*arguments: object) -> Any:
        command = [options.program.resolve(), *map(str, arguments), "--json"]
        return json.loads(subprocess.check_output(command, cwd=options.folder))

    names = list(RUNGS)
    for index, weaker in enumerate(names):
        for step, stronger in enumerate(names[index + 1 : index + 3]):
            games = min(RUNGS[weaker], RUNGS[stronger])
            seed = SEED + 2 * index + step
            folder = f"matches/{weaker}-v-{stronger}"
            run("match", weaker, stronger, "--games", games, "--seed", seed, "--out", folder)
    probe = run("probe", *PROBED, "--positions", POSITIONS, "--seed", SEED, "--out", "probe")
    choices = {it["name"]: it["playing"]["choice"] for it in probe["players"]}
    losses = {name: round(it["lost"]["mean"] / it["chance"], 4) for name, it in choices.items()}
    # A random move loses as much as a random move, whatever this sample says.
    losses["random"] = 1

    rungs = [
        {
            "name": it["name"],
            "options": options_of(it["name"]),
            **{key: round(it[key]) for key in ("elo", "elo_low", "elo_high", "games")},
            "loss": losses.get(it["name"]),
        }
        for it in reversed(run("leaderboard", "matches", "--anchor", "random")["standings"])
    ]
    lines = ",\n".join(f"  {json.dumps(rung)}" for rung in rungs)
    text = f'{{"grader": "{probe["grader"]}", "rungs": [\n{lines}\n]}}\n'
    (ROOT / "runner/plan/ladder.json").write_text(text)


if __name__ == "__main__":
    main()
