"""Defines the model, layer for layer as llama.cpp runs it.

The vision tower (the image encoder) reads the board and chooses a move for each side. It is given
nearly all the work, because llama.cpp runs the picture's 64 patches through it in one batch, in
which every patch attends to every other. The decoder is a small language model. It takes the move
for the side that the prompt names, avoids squares that were rejected in earlier attempts, and
writes the answer as text.

The modules have the names that llama.cpp expects in a GGUF file, so `export.py` has little to map.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

# llama.cpp shrinks every picture to this size. A patch then covers about one square of the board.
IMAGE_SIZE = 128
PATCH_SIZE = 16
PATCHES = (IMAGE_SIZE // PATCH_SIZE) ** 2
PATCH_VALUES = 3 * PATCH_SIZE**2

NORM_EPSILON = 1e-5
# With a high base, most channels of an attention head hardly rotate with the position. The decoder
# can then find a square by its contents, however long the prompt is.
ROPE_BASE = 1e6

# This placeholder stands in a token sequence once for each of the picture's patches.
IMAGE_TOKEN = -1


@dataclass(frozen=True)
class Shape:
    """The size of a transformer."""

    width: int
    layers: int
    heads: int
    feed_forward: int


def attend(queries: Tensor, keys: Tensor, values: Tensor, causal: bool) -> Tensor:
    """Applies attention to tensors of shape [batch, tokens, heads, channels]."""
    by_head = [it.transpose(1, 2) for it in (queries, keys, values)]
    mixed = functional.scaled_dot_product_attention(
        by_head[0], by_head[1], by_head[2], is_causal=causal
    )
    return mixed.transpose(1, 2).flatten(2)


def gelu(x: Tensor) -> Tensor:
    return functional.gelu(x, approximate="tanh")


def rotations(tokens: int, channels: int, device: torch.device) -> Tensor:
    """Returns the cosines and the sines of rotary position embedding, for one attention head."""
    frequencies = ROPE_BASE ** (-torch.arange(0, channels, 2, device=device) / channels)
    angles = torch.arange(tokens, device=device)[:, None, None] * frequencies
    return torch.stack([angles.cos(), angles.sin()])


def rotate(x: Tensor, rotation: Tensor) -> Tensor:
    """Applies the result of `rotations`. llama.cpp rotates adjacent pairs of channels."""
    cosines, sines = rotation
    even, odd = torch.unflatten(x, -1, (-1, 2)).unbind(-1)
    pairs = [even * cosines - odd * sines, even * sines + odd * cosines]
    return torch.stack(pairs, -1).flatten(-2).to(x.dtype)


class TowerBlock(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.ln1 = nn.LayerNorm(shape.width, NORM_EPSILON)
        self.attn_qkv = nn.Linear(shape.width, 3 * shape.width)
        self.attn_out = nn.Linear(shape.width, shape.width)
        self.ln2 = nn.LayerNorm(shape.width, NORM_EPSILON)
        self.ffn_up = nn.Linear(shape.width, shape.feed_forward)
        self.ffn_down = nn.Linear(shape.feed_forward, shape.width)

    def forward(self, x: Tensor) -> Tensor:
        queries, keys, values = (
            self.attn_qkv(self.ln1(x)).unflatten(-1, (3, self.heads, -1)).unbind(2)
        )
        x = x + self.attn_out(attend(queries, keys, values, causal=False))
        output: Tensor = x + self.ffn_down(gelu(self.ffn_up(self.ln2(x))))
        return output


class Tower(nn.Module):
    """A vision transformer. The caller must apply `patch_embd` before it calls `forward`."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.patch_embd = nn.Linear(PATCH_VALUES, shape.width)
        self.position_embd = nn.Embedding(PATCHES, shape.width)
        self.blk = nn.Sequential(*(TowerBlock(shape) for _ in range(shape.layers)))
        self.post_ln = nn.LayerNorm(shape.width, NORM_EPSILON)
        nn.init.normal_(self.position_embd.weight, std=0.3)

    def forward(self, patches: Tensor) -> Tensor:
        # Training is limited by memory traffic, so the sum keeps the 16-bit type of the patches.
        x = patches + self.position_embd.weight.to(patches.dtype)
        features: Tensor = self.post_ln(self.blk(x))
        return features


class DecoderBlock(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.attn_norm = nn.RMSNorm(shape.width, NORM_EPSILON)
        self.attn_qkv = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.attn_output = nn.Linear(shape.width, shape.width, bias=False)
        self.ffn_norm = nn.RMSNorm(shape.width, NORM_EPSILON)
        self.ffn_gate = nn.Linear(shape.width, shape.feed_forward, bias=False)
        self.ffn_up = nn.Linear(shape.width, shape.feed_forward, bias=False)
        self.ffn_down = nn.Linear(shape.feed_forward, shape.width, bias=False)

    def forward(self, x: Tensor, rotation: Tensor) -> Tensor:
        queries, keys, values = (
            self.attn_qkv(self.attn_norm(x)).unflatten(-1, (3, self.heads, -1)).unbind(2)
        )
        mixed = attend(rotate(queries, rotation), rotate(keys, rotation), values, causal=True)
        x = x + self.attn_output(mixed)
        normed = self.ffn_norm(x)
        gated = functional.silu(self.ffn_gate(normed)) * self.ffn_up(normed)
        output: Tensor = x + self.ffn_down(gated)
        return output


class Decoder(nn.Module):
    """A language model with the architecture of Llama."""

    def __init__(self, shape: Shape, vocabulary_size: int) -> None:
        super().__init__()
        self.token_embd = nn.Embedding(vocabulary_size, shape.width)
        self.head_channels = shape.width // shape.heads
        self.blk = nn.ModuleList(DecoderBlock(shape) for _ in range(shape.layers))
        self.output_norm = nn.RMSNorm(shape.width, NORM_EPSILON)
        self.output = nn.Linear(shape.width, vocabulary_size, bias=False)
        nn.init.normal_(self.token_embd.weight, std=0.3)

    def forward(self, tokens: Tensor, pictures: Tensor) -> Tensor:
        """Returns the state after each token, from which `output` predicts the next token."""
        padded = functional.pad(pictures, (0, 0, 0, tokens.shape[1] - PATCHES))
        is_picture = (tokens == IMAGE_TOKEN).unsqueeze(-1)
        x = torch.where(is_picture, padded, self.token_embd(tokens.clamp(min=0)))
        rotation = rotations(tokens.shape[1], self.head_channels, tokens.device)
        for block in self.blk:
            x = block(x, rotation)
        states: Tensor = self.output_norm(x)
        return states


class Model(nn.Module):
    def __init__(self, tower: Shape, decoder: Shape, vocabulary_size: int) -> None:
        super().__init__()
        # In llama.cpp, `v` is the vision tower, and `mm` projects its output into the decoder.
        self.v = Tower(tower)
        self.mm = nn.ModuleList(
            [nn.Linear(tower.width, tower.width), nn.Linear(tower.width, decoder.width)]
        )
        self.decoder = Decoder(decoder, vocabulary_size)

    def project(self, features: Tensor) -> Tensor:
        """Turns the tower's output into the tokens that stand for the picture in the decoder."""
        pictures: Tensor = self.mm[1](gelu(self.mm[0](features)))
        return pictures
