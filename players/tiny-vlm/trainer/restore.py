"""Converts the two GGUF files back to a checkpoint, from which `fit.py --start-from` can continue.

This reverses `export.py`, except that the weights keep their rounding to 8 bits.
"""

import argparse
from pathlib import Path

import gguf
import torch
from torch import Tensor

from export import DECODER_FILE, DECODER_PREFIX, PROJECTOR_FILE


def read_weights(path: Path, prefix: str) -> dict[str, Tensor]:
    weights = {
        prefix + it.name: torch.tensor(gguf.dequantize(it.data, it.tensor_type))
        for it in gguf.GGUFReader(path).tensors
    }
    for name in [it for it in weights if ".attn_q." in it]:
        parts = [weights.pop(name.replace("_q.", f"_{letter}.")) for letter in "qkv"]
        weights[name.replace("_q.", "_qkv.")] = torch.cat(parts)
    return weights


def restore(folder: Path, checkpoint_path: Path) -> None:
    weights = read_weights(folder / PROJECTOR_FILE, "")
    weights |= read_weights(folder / DECODER_FILE, DECODER_PREFIX)
    weights["v.patch_embd.weight"] = weights["v.patch_embd.weight"].flatten(1)
    torch.save({"weights": weights}, checkpoint_path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of the GGUF files")
    parser.add_argument("checkpoint", type=Path, help="the file to write")
    options = parser.parse_args()
    for name in (PROJECTOR_FILE, DECODER_FILE):
        if not (options.folder / name).is_file():
            parser.error(f"{options.folder} has no {name}. The bundled one is in players/tiny-vlm.")
    restore(options.folder, options.checkpoint)
