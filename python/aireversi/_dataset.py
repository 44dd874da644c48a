"""Loads what `aireversi-tour dataset --format trl` wrote."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import Any


def load_dataset(folder: str | os.PathLike[str]) -> Any:
    """Return the splits in `folder` as a `datasets.DatasetDict`, with the pictures as images.

    The rows hold relative paths, so that the folder can be moved. They are resolved here, and each
    picture is read only when its row is. This needs Hugging Face's `datasets`.
    """
    datasets = importlib.import_module("datasets")
    root = Path(folder).expanduser().resolve()
    files = {split: root / f"{split}.jsonl" for split in ("train", "test")}
    found = {split: str(file) for split, file in files.items() if file.is_file()}
    if not found:
        raise FileNotFoundError(
            f"{root} has no train.jsonl; make it with `aireversi-tour dataset --format trl`"
        )
    splits = datasets.load_dataset("json", data_files=found)
    if not any("images" in columns for columns in splits.column_names.values()):
        return splits
    splits = splits.map(
        lambda rows: {"images": [[str(root / path) for path in paths] for paths in rows]},
        input_columns="images",
        batched=True,
    )
    return splits.cast_column("images", datasets.List(datasets.Image()))
