"""The iris review's CNN and capsule network, at a size that one core trains in a minute.

Both take a square around the iris, with values from 0 to 1, and give 128 values that are compared by cosine.
"""

import torch
from networks import Standardise, conv
from torch import Tensor, nn

SIDE = 96
LENGTH = 128
CELLS, CHANNELS = 6 * 6, 32  # of the trunk's output


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.float_in = Standardise()
        self.layers = nn.Sequential(
            conv(1, 12, 2, (4, 4)), conv(12, 24, 2), conv(24, 32, 2), nn.Conv2d(32, CHANNELS, 3, 2, 1)
        )

    def forward(self, square: Tensor) -> Tensor:
        out: Tensor = self.layers(self.float_in(255 * square))
        return out


class ConvNet(nn.Sequential):
    """Convolutions and a fully connected layer."""

    def __init__(self) -> None:
        super().__init__(
            Trunk(),
            nn.BatchNorm2d(CHANNELS),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(CELLS * CHANNELS, LENGTH),
            nn.BatchNorm1d(LENGTH),
        )


def squash(vectors: Tensor) -> Tensor:
    """Brings each vector's length below 1, and keeps its direction."""
    squares = (vectors * vectors).sum(-1, keepdim=True)
    return vectors * (squares + 1e-8).sqrt() / (1 + squares)


class Routing(nn.Module):
    """Sabour's routing by agreement, from N × inputs × outputs × size votes to N × outputs × size capsules."""

    ROUNDS = 3

    def forward(self, votes: Tensor) -> Tensor:
        logits, settled = torch.zeros_like(votes[..., :1]), votes.detach()
        for _ in range(self.ROUNDS - 1):
            capsules = squash((logits.softmax(2) * settled).sum(1, keepdim=True))
            logits = logits + (settled * capsules).sum(-1, keepdim=True)
        return squash((logits.softmax(2) * votes).sum(1))


class CapsuleNet(nn.Module):
    """Primary capsules that vote for 8 others. These stand for no class, since a door meets unseen eyes."""

    PRIMARY_SIZE, OUTPUTS = 8, 8
    PRIMARIES = CELLS * CHANNELS // PRIMARY_SIZE

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(Trunk(), nn.BatchNorm2d(CHANNELS))
        # Each primary capsule has its own matrix for each output.
        self.votes = nn.Parameter(0.1 * torch.randn(self.PRIMARIES, self.PRIMARY_SIZE, LENGTH))
        self.float_routing = Routing()
        self.float_centre = nn.BatchNorm1d(LENGTH)

    def forward(self, square: Tensor) -> Tensor:
        primaries = squash(self.trunk(square).permute(0, 2, 3, 1).reshape(-1, self.PRIMARIES, self.PRIMARY_SIZE))
        votes = (primaries.transpose(0, 1) @ self.votes).transpose(0, 1)
        capsules = self.float_routing(votes.reshape(-1, self.PRIMARIES, self.OUTPUTS, LENGTH // self.OUTPUTS))
        out: Tensor = self.float_centre(capsules.flatten(1))
        return out
