"""Implements the Muon optimiser, which makes each matrix's update orthogonal.

`torch.optim.Muon` handles one matrix at a time. For many small matrices, launching its kernels
takes a quarter of a training step, so this version handles all matrices of one shape together.
"""

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
# The coefficients and the number of Newton-Schulz iterations, as published with Muon by Keller
# Jordan and others.
COEFFICIENTS = (3.4445, -4.775, 2.0315)
ITERATIONS = 5
# An update is scaled to this root mean square, which is typical of AdamW. The two optimisers can
# then share a learning rate.
UPDATE_SIZE = 0.2


def orthogonalised(matrices: Tensor) -> Tensor:
    """Moves every singular value of each matrix close to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    x: Tensor = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)).bfloat16()
    a, b, c = COEFFICIENTS
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x.float()


class Muon:
    def __init__(self, matrices: list[nn.Parameter], weight_decay: float) -> None:
        self.weight_decay = weight_decay
        shapes = dict.fromkeys(it.shape for it in matrices)
        self.groups = [[it for it in matrices if it.shape == shape] for shape in shapes]
        self.momenta = [it[0].new_zeros(len(it), *it[0].shape) for it in self.groups]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        for group, momentum in zip(self.groups, self.momenta, strict=True):
            gradients = torch.stack([it.grad for it in group if it.grad is not None])
            momentum.lerp_(gradients, 1 - MOMENTUM)
            updates = orthogonalised(gradients.lerp(momentum, MOMENTUM))
            updates *= UPDATE_SIZE * max(group[0].shape) ** 0.5
            for matrix, update in zip(group, updates, strict=True):
                matrix.sub_(update.add_(matrix, alpha=self.weight_decay), alpha=learning_rate)
