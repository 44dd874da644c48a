"""Finds the `aireversi-tour` program."""

import shutil
from importlib import metadata
from pathlib import Path

NAME = "aireversi-tour"


def program() -> Path:
    """Return the path of the program that came with this package, or else of the one on the PATH.

    The PATH comes second, because it may lack this environment or hold another version.
    """
    for distribution in metadata.distributions(name=NAME):
        for file in distribution.files or []:
            if file.name == NAME and (path := Path(file.locate())).is_file():
                return path.resolve()
    if found := shutil.which(NAME):
        return Path(found)
    raise FileNotFoundError(f"{NAME} is not installed; install this package from its wheel")
