"""Teaches a trained encoder to read the iris through a pattern, or else to mask it.

Its bits keep their meaning: the target is the code that a teacher, the encoder as it was, gives for the same eye
without the pattern.
"""

from collections import deque

import strips
import torch
from encoding import soft_code, turned_scores
from loop import fast, fit
from networks import Encoder
from patterns import Kind, Pattern
from photos import Photos
from torch import Tensor
from torch.nn import functional

ODDS: dict[Kind, float] = {"none": 0.5, "room": 0.3, "lens": 0.14, "dirt": 0.06}
STRANGERS = 2.6  # their usual raw score
SIZE = 2.2  # of the teacher's values, taken as logits
GAIN = 2  # a value over its logit, so that training uses a bit from odds of 5 to 3
POOR = 0.65  # the share of small, soft cameras
THROUGH_CAMERA = 0.16  # the share of batches whose patterns are photographed with the eye


def alike(photos: Photos, eyes: int) -> Tensor:
    """Returns two images each of eyes whose pupils are about as wide, so that a pattern falls alike on their strips."""
    groups = photos.pick_eyes(40 * eyes, 2)
    dilation = photos.edges[groups, 0, 2] / photos.edges[groups, 1, 2]
    return groups[(dilation - dilation[0]).norm(dim=1).argsort()[:eyes]]


def harden(
    network: Encoder, teacher: Encoder, sources: list[Photos], steps: int, eyes: int, rate: float = 8e-4
) -> None:
    """Each step has two images of so many eyes. All the first images share one pattern, and the second another."""

    bare: deque[tuple[Tensor, Tensor, Tensor, Tensor]] = deque(maxlen=300)

    @torch.no_grad()
    def photograph(odds: dict[Kind, float]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        photos = sources[int(torch.randint(len(sources), ()))]
        groups = alike(photos, eyes)
        marked, clean = strips.marked(photos, groups, [Pattern.draw(odds, groups.device) for _ in range(2)], POOR)
        wrong = strips.mistaken(photos, 1)
        with fast(clean):
            target, worth = teacher.parts(torch.cat([clean, wrong]).contiguous(memory_format=torch.channels_last))
        return torch.cat([marked, wrong]), target, worth, photos.edges[groups[0, 0]]

    def batch() -> tuple[Tensor, Tensor, Tensor]:
        """Most patterns are laid on strips that are used again. That is quick, and as bad as two eyes of one shape."""
        if torch.rand(()) < THROUGH_CAMERA:
            return photograph(ODDS)[:3]
        if len(bare) < 20 or torch.rand(()) < 0.12:
            bare.append(photograph({"none": 1}))
        marked, target, worth, edges = bare[int(torch.randint(len(bare), ()))]
        pattern = Pattern.draw({"room": 0.7, "sensor": 0.3}, marked.device)
        return torch.cat([strips.overlaid(marked[:-1], edges, pattern), marked[-1:]]), target, worth

    def loss(done: float) -> Tensor:
        marked, target, worth = batch()
        with fast(marked):
            values, logit = network.parts(marked.contiguous(memory_format=torch.channels_last))
        target = (target * (SIZE / target.square().mean().sqrt())).sigmoid()
        missed = functional.binary_cross_entropy_with_logits(values / GAIN, target, reduction="none")
        drift = (missed * worth.sigmoid()).sum() / (8 * worth.sigmoid().sum())
        drift = drift + 0.02 * functional.binary_cross_entropy_with_logits(logit, worth.sigmoid())

        n = len(marked) - 1
        turned = turned_scores(soft_code(values[:n], logit[:n], 2 + 2 * done))
        score = turned.amax(0)
        genuine = score[0::2, 1::2].diagonal()
        others = ~torch.eye(n // 2, dtype=torch.bool, device=score.device)
        shared = functional.softplus(torch.stack([score[k::2, k::2][others] for k in (0, 1)]) - STRANGERS, 2)
        spread = turned[:, 0::2, 1::2][:, others].square().mean().sqrt()
        separation = ((genuine + 3) / spread).log().mean()
        return 6 * drift - 1.5 * separation + (0.15 * shared + 0.02 * shared.square()).mean()

    fit(network, loss, steps, rate, 0.01, keep_norms=True)
    network.float_out.mix.weight.data[:8] /= Encoder.CUT
