"""Defines the engine's evaluation in floating point, and converts it to the engine's integers.

The engine's `evaluation.rs` describes the network, and the layout of the file of weights.
"""

from itertools import accumulate
from typing import TypedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

ROW_LENGTH = 128
FEATURES = ROW_LENGTH // 4
HIDDEN_UNITS = 32
HEAD_PADDING_BYTES = 60

# An output of 1.0 means a lead of this many discs.
DISCS_PER_OUTPUT = 16

# The engine stores a value of 1.0 as these integers.
ROW_SCALE = 32
FEATURE_SCALE = ROW_SCALE**2
HEAD_SCALE = 512

# The engine adds up rows in 8 bits, so a total cannot exceed this size.
MAX_TOTAL = 127 / ROW_SCALE
# Totals beyond this size are penalised. Otherwise the engine's sum of some rows could saturate,
# although the sum of all of them is within range.
SAFE_TOTAL = 3.0
# Larger weights could overflow the engine's 32-bit sums.
MAX_HIDDEN_WEIGHT = 3.5
MAX_OUTPUT_WEIGHT = 1.75

# The hidden weights of a head are the sum of a part that all heads share and the part of its
# *stage*. A stage has four numbers of empty squares, such as 8, 10, 12 and 14, or 9, 11, 13 and 15.
STAGES = 16


class Patterns(TypedDict):
    """The output of `self-play patterns`."""

    # The first row of each shape, followed by the number of rows of all shapes.
    first_rows: list[int]
    # What each of a position's 256 bits adds to the index of each shape in each symmetry.
    terms: list[list[list[int]]]


def stage(empties: Tensor) -> Tensor:
    return empties // 8 * 2 + empties % 2


def rounded(rows: Tensor) -> Tensor:
    """Rounds rows as the engine stores them. The gradient passes as if they were not rounded."""
    stored = (rows.clamp(-MAX_TOTAL, MAX_TOTAL) * ROW_SCALE).round() / ROW_SCALE
    return rows + (stored - rows).detach()


class Network(nn.Module):
    terms: Tensor
    first_rows: Tensor

    def __init__(self, patterns: Patterns) -> None:
        super().__init__()
        *first_rows, row_count = patterns["first_rows"]
        self.register_buffer("terms", torch.tensor(patterns["terms"]).mT.flatten(1).float())
        self.register_buffer("first_rows", torch.tensor(first_rows).int())
        self.pattern_rows = nn.Parameter(0.02 * torch.randn(row_count, ROW_LENGTH))
        self.count_rows = nn.Parameter(0.1 + 0.1 * torch.randn(3 * 64, ROW_LENGTH))
        self.shared_hidden = nn.Parameter(0.2 * torch.randn(FEATURES, HIDDEN_UNITS))
        self.stage_hidden = nn.Parameter(torch.zeros(FEATURES, STAGES, HIDDEN_UNITS))
        self.hidden_biases = nn.Parameter(torch.zeros(64, HIDDEN_UNITS))
        # The output weights are for the hidden units, the features and a constant 1.
        self.shared_output = nn.Parameter(0.08 * torch.randn(HIDDEN_UNITS + FEATURES + 1))
        self.own_output = nn.Parameter(torch.zeros(64, HIDDEN_UNITS + FEATURES + 1))

    def hidden_weights(self) -> Tensor:
        weights = self.shared_hidden[:, None] + self.stage_hidden
        return weights.clamp(-MAX_HIDDEN_WEIGHT, MAX_HIDDEN_WEIGHT)

    def output_weights(self) -> Tensor:
        return (self.shared_output + self.own_output).clamp(-MAX_OUTPUT_WEIGHT, MAX_OUTPUT_WEIGHT)

    def forward(self, bitboards: Tensor) -> tuple[Tensor, Tensor]:
        """Takes the 32 bytes of each position. Returns their scores, and the penalty for totals."""
        places = torch.arange(8, dtype=torch.uint8, device=bitboards.device)
        bits = (bitboards[..., None] >> places & 1).flatten(1).float()
        rows = (bits @ self.terms).int().view(-1, len(self.first_rows)) + self.first_rows
        totals = functional.embedding_bag(rows, rounded(self.pattern_rows), mode="sum")
        mover, opponent, *moves = bits.view(-1, 4, 64).sum(2).long().unbind(1)
        counts = torch.stack([64 - mover - opponent, *moves], 1)
        return self.score(totals.view(len(bits), -1, ROW_LENGTH), counts)

    def score(self, totals: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
        # Many positions select the same count, so a product has a faster gradient than an index.
        selectors = (counts[..., None] == torch.arange(64, device=counts.device)).float()
        totals = totals + (selectors.flatten(1) @ rounded(self.count_rows))[:, None]
        penalty = (totals.abs() - SAFE_TOTAL).relu().square().sum((1, 2)).mean()
        gates, values = totals.clamp(-MAX_TOTAL, MAX_TOTAL).chunk(2, 2)
        features = (gates.relu() * values).mean(1).view(-1, FEATURES, 2).sum(2)

        by_stage = (features @ self.hidden_weights().flatten(1)).view(-1, STAGES, HIDDEN_UNITS)
        hidden = by_stage.take_along_dim(stage(counts[:, :1, None]), 1)[:, 0]
        hidden = (hidden + selectors[:, 0] @ self.hidden_biases).relu()
        inputs = torch.cat([hidden, features, torch.ones_like(hidden[:, :1])], 1)
        outputs = (inputs * (selectors[:, 0] @ self.output_weights())).sum(1)
        return DISCS_PER_OUTPUT * outputs, penalty

    @torch.no_grad()
    def to_bytes(self) -> bytes:
        """Returns the contents of a file of weights."""

        def encoded(values: Tensor, scale: int, dtype: torch.dtype) -> Tensor:
            return (values * scale).round().to(dtype).flatten(1).contiguous().view(torch.uint8)

        rows = rounded(torch.cat([self.pattern_rows, self.count_rows]))
        hidden = self.hidden_weights().transpose(0, 1)[stage(torch.arange(64))]
        output = self.output_weights()
        heads = [
            encoded(torch.unflatten(hidden, 1, (-1, 2)).mT, HEAD_SCALE, torch.int16),
            encoded(self.hidden_biases, FEATURE_SCALE * HEAD_SCALE, torch.int32),
            encoded(output[:, :-1], HEAD_SCALE, torch.int16),
            encoded(output[:, -1:], FEATURE_SCALE * HEAD_SCALE, torch.int32),
        ]
        padded = functional.pad(torch.cat(heads, 1), (0, HEAD_PADDING_BYTES))
        parts = [encoded(rows, ROW_SCALE, torch.int8), padded]
        return b"".join(it.cpu().numpy().tobytes() for it in parts)

    @torch.no_grad()
    def load_bytes(self, contents: bytes) -> None:
        """Takes the weights from the contents of a file of weights. This reverses `to_bytes`."""

        def decoded(data: Tensor, scale: int, dtype: torch.dtype) -> Tensor:
            return data.contiguous().view(dtype) / scale

        if len(contents) != len(self.to_bytes()):
            raise ValueError("it is not a file of weights for this version of the engine")
        data = torch.frombuffer(bytearray(contents), dtype=torch.uint8).to(self.terms.device)
        row_counts = [len(self.pattern_rows), len(self.count_rows)]
        row_bytes = sum(row_counts) * ROW_LENGTH
        rows = decoded(data[:row_bytes], ROW_SCALE, torch.int8).view(-1, ROW_LENGTH)
        self.pattern_rows.copy_(rows[: row_counts[0]])
        self.count_rows.copy_(rows[row_counts[0] :])

        # These are the bytes of a head's hidden weights, hidden biases and output weights.
        sizes = [2 * FEATURES * HIDDEN_UNITS, 4 * HIDDEN_UNITS, 2 * (HIDDEN_UNITS + FEATURES)]
        heads = data[row_bytes:].view(64, -1)[:, :-HEAD_PADDING_BYTES]
        hidden, biases, output, constant = heads.tensor_split(list(accumulate(sizes)), 1)
        hidden = decoded(hidden, HEAD_SCALE, torch.int16).view(64, -1, HIDDEN_UNITS, 2).mT
        self.shared_hidden.zero_()
        self.stage_hidden[:, stage(torch.arange(64))] = hidden.flatten(1, 2).transpose(0, 1)
        self.hidden_biases.copy_(decoded(biases, FEATURE_SCALE * HEAD_SCALE, torch.int32))
        self.shared_output.zero_()
        self.own_output[:, :-1] = decoded(output, HEAD_SCALE, torch.int16)
        self.own_output[:, -1:] = decoded(constant, FEATURE_SCALE * HEAD_SCALE, torch.int32)
