"""Computes the vision encoder's input for any board, without drawing the board.

A picture is the empty board, plus one fixed change for each disc and each ring (the mark on a legal
move). Shrinking the picture and embedding its patches are linear steps too. So a table with the
embedding of each change gives the embedding of any picture, in one matrix product. This module
finds the changes from real pictures by least squares, and so knows nothing about how the runner
draws a board.
"""

import base64
import io

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from network import IMAGE_SIZE, PATCH_SIZE, PATCHES
from questions import BLACK_DISC, LEGAL_FOR_BLACK, WHITE_DISC, Questions, SamplePicture

# A picture is a sum of up to this many parts: the empty board, and three possible marks per square.
PARTS = 1 + 3 * 64

# The ways in which a picture is shrunk, as `align_corners` and `antialias` of bilinear resampling.
# The first is what llama.cpp b9222 does. The others keep the model from relying on its details.
RESAMPLINGS = [(True, False), (False, False), (False, True)]

# A sum of parts may differ from the real picture by this much, on a scale from -1 to 1.
MAX_ERROR = 1e-3


def decode(sample: SamplePicture) -> Tensor:
    """Returns the pixels as [3, height, width], scaled from -1 to 1 like llama.cpp's input."""
    image = Image.open(io.BytesIO(base64.b64decode(sample["png"]))).convert("RGB")
    return scaled(torch.from_numpy(np.array(image)).permute(2, 0, 1))


def scaled(colour_values: Tensor) -> Tensor:
    return colour_values / 127.5 - 1


def to_patches(picture: Tensor, resampling: int) -> Tensor:
    """Shrinks a picture, and returns its patches row by row, as [PATCHES, PATCH_VALUES]."""
    align_corners, antialias = RESAMPLINGS[resampling]
    small = functional.interpolate(
        picture[None], IMAGE_SIZE, mode="bilinear", align_corners=align_corners, antialias=antialias
    )
    return functional.unfold(small, PATCH_SIZE, stride=PATCH_SIZE)[0].T


def parts_of(cells: Tensor, rings: Tensor) -> Tensor:
    """Returns which of the `PARTS` each picture has."""
    board = torch.ones_like(rings[:, :1])
    return torch.cat([board, cells & BLACK_DISC != 0, cells & WHITE_DISC != 0, rings], 1).float()


def solve_parts(samples: list[SamplePicture], device: torch.device) -> Tensor:
    """Returns the patch values of each part, for each resampling of one style of picture."""
    cells = torch.tensor([it["cells"] for it in samples], device=device)
    parts = parts_of(cells, cells & LEGAL_FOR_BLACK != 0).double()
    if torch.linalg.matrix_rank(parts) < PARTS:
        raise ValueError("the sample pictures do not show every mark on every square")
    inverse = torch.linalg.pinv(parts).float()
    pictures = (decode(it).to(device) for it in samples)
    patches = [[to_patches(it, index) for index in range(len(RESAMPLINGS))] for it in pictures]
    solved = []
    for resampled in zip(*patches, strict=True):
        real = torch.stack(resampled).flatten(1)
        solved.append(inverse @ real)
        if (parts.float() @ solved[-1] - real).abs().max() > MAX_ERROR:
            raise ValueError("a picture is no longer a sum of fixed parts")
    return torch.cat(solved)


class Pictures:
    """A *picture* here is a row of zeros and ones, which selects rows of `table` to add up.

    The table has the `PARTS` of every style, in every resampling. Two more rows are pictures of
    one colour. The runner shows `blank` instead of a board, to test whether a model uses the
    picture at all. It shows `health_probe` to check that a model's server works.
    """

    def __init__(self, questions: Questions, device: torch.device) -> None:
        colours = torch.tensor([questions["blank_colour"], questions["probe_colour"]])
        plain = scaled(colours.to(device)).repeat_interleave(PATCH_SIZE**2, 1).repeat(1, PATCHES)
        styles = [solve_parts(samples, device) for samples in questions["styles"]]
        rows = torch.cat([*styles, plain])
        # A GPU multiplies matrices much faster if their sizes are multiples of 8.
        self.table = torch.unflatten(
            functional.pad(rows, (0, 0, 0, -len(rows) % 8)), 1, (PATCHES, -1)
        )
        self.variants = len(styles) * len(RESAMPLINGS)
        one_row = torch.eye(len(self.table), device=device)
        self.blank = one_row[len(rows) - 2]
        self.health_probe = one_row[len(rows) - 1]

    def of_boards(self, cells: Tensor, rings: Tensor, variants: Tensor) -> Tensor:
        """Returns a picture of each board. Variant 0 is the default picture, as llama.cpp sees it."""
        is_variant = variants[:, None] == torch.arange(self.variants, device=cells.device)
        selected = is_variant[:, :, None] * parts_of(cells, rings)[:, None, :]
        return functional.pad(selected.flatten(1), (0, len(self.table) - self.variants * PARTS))

    def embed(self, pictures: Tensor, patch_embedding: nn.Linear) -> Tensor:
        """Returns what `patch_embedding` would give for the patches of the real pictures."""
        embedded = functional.linear(self.table, patch_embedding.weight).flatten(1)
        patches = torch.unflatten(pictures @ embedded, 1, (PATCHES, -1))
        return patches + patch_embedding.bias.to(patches.dtype)
