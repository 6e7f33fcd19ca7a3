"""Trains the deep encoder on stretches of strip, two at a time under one pattern.

It learns the bare texture, and the code that a teacher gives for the bare eye. What the two codes share beyond that
is the pattern's, and is held against it.
"""

import math
from dataclasses import dataclass

import camera
import strips
import torch
from camera import Dice
from deep import DeepEncoder
from drawing import RADIUS
from encoding import soft_code
from hardening import GAIN, SIZE
from loop import fast, fit
from networks import Encoder
from patterns import Kind, Pattern, Stock
from photos import Photos
from torch import Tensor
from torch.nn import functional

ODDS: dict[Kind, float] = {"room": 0.52, "sky": 0.26, "sensor": 0.12, "lens": 0.07, "dirt": 0.02, "none": 0.01}
WIDTH = 128  # of a stretch
WHOLE = 1.8  # a whole code's score over a stretch's
POOR = 0.4  # the share of small, soft cameras
EACH = (1, 1, 1)


@dataclass
class Bank:
    """Bare strips as cameras gave them, since one takes longer to make than to learn from."""

    strips: Tensor
    edges: Tensor
    codes: Tensor  # the teacher's logits: eight for the bits, and one for the cell

    @classmethod
    @torch.no_grad()
    def fill(cls, teacher: Encoder, sources: list[Photos], batches: int) -> "Bank":
        parts = []
        for i in range(batches):
            photos = sources[i % len(sources)]
            groups = photos.pick_eyes(12, 1)
            taken, clean = strips.marked(photos, groups, [Pattern.draw({"none": 1}, groups.device)], POOR)
            with fast(clean):
                code = torch.cat(teacher.parts(clean.contiguous(memory_format=torch.channels_last)), 1)
            parts.append((taken, photos.edges[groups.flatten()], code.float()))
        bank = cls(*(torch.cat(part) for part in zip(*parts, strict=True)))
        bank.codes[:, :8] *= SIZE / bank.codes[:, :8].square().mean().sqrt()
        return bank

    def stretches(self, n: int) -> tuple[Tensor, Tensor, Tensor]:
        """Returns stretches that mostly show iris, their codes, and their pixels' places in iris radii."""
        device = self.strips.device
        index = torch.randint(len(self.strips), (2 * n,), device=device)
        columns = (4 * torch.randint_like(index, 128)[:, None] + torch.arange(WIDTH, device=device)) % Encoder.COLUMNS
        cut = self.strips[index[:, None], :, :, columns].permute(0, 2, 3, 1)
        kept = (cut[:, 1].mean((1, 2)) * Dice(cut).uniform(0.3, 1.3)).argsort(descending=True)[:n]
        index, columns = index[kept], columns[kept]
        codes = self.codes[index[:, None], :, :, columns[:, ::4] // 4].permute(0, 2, 3, 1)
        return cut[kept], codes, strips.places(self.edges[index], columns)


def _light(x: Tensor, visible: Tensor) -> Tensor:
    """Returns the local mean of what is visible."""
    sums = functional.avg_pool2d(functional.avg_pool2d(torch.cat([x * visible, visible], 1), (2, 8)), (3, 5), 1, (1, 2))
    light: Tensor = functional.interpolate(sums[:, :1] / (sums[:, 1:] + 1e-4), x.shape[-2:], mode="bilinear")
    return light


def _patterns(stock: Stock, places: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns patterns turned, scaled and softened at those places, and whether each lies on the lids too."""
    dice, kinds = Dice(places), stock.kinds(len(places))
    turn, zoom = dice.uniform(0, 2 * math.pi, 1, 1) * dice.chance(0.5, 1, 1), dice.scale(0.75, 1.35, 1, 1)
    x, y = places[..., 0] * dice.sign()[:, None, None] * zoom, places[..., 1] * zoom
    places = torch.stack([x * turn.cos() - y * turn.sin(), y * turn.cos() + x * turn.sin()], -1)

    def one(kind: Kind, at: Tensor) -> Tensor:
        for _ in range(3):  # a plain stretch of a room teaches little
            maps = stock.take(kind).at(at[None])
            relief = (maps[:, 1, :, 2:] - maps[:, 1, :, :-2]).abs().mean()
            if kind not in ("room", "sky") or relief > 0.02 * torch.rand(()):
                break
        return maps

    maps = torch.cat([one(kind, at) for kind, at in zip(kinds, places, strict=True)])
    softness = (dice.chance(0.35) * dice.scale(0.4, 1.6))[:, None].expand(-1, 2)
    through, own = (camera.blur(part, softness, 4) for part in maps.split(1, 1))
    is_room, is_sensor = (places.new_tensor([kind == k for kind in kinds]).view(-1, *EACH) for k in ("room", "sensor"))
    strength = dice.scale(0.7, 1.2, *EACH) * (1 - dice.chance(0.15, *EACH) * dice.uniform(0.4, 0.85, *EACH))
    return through, own.lerp(own * strength, is_room), is_sensor


def deep_batch(bank: Bank, stock: Stock, pairs: int) -> tuple[Tensor, Tensor, Tensor]:
    """Returns covered stretches, their bare textures and the teacher's codes."""
    bare, codes, places = bank.stretches(2 * pairs)
    (grey, visible), dice, pair = bare.split(1, 1), Dice(bare), Dice(bare[::2])
    level = (grey * visible).sum((1, 2, 3), keepdim=True) / (visible.sum((1, 2, 3), keepdim=True) + 1) + 1
    grey = grey + visible * (grey - _light(grey, visible)).clamp(-20, 20) * (dice.scale(0.45, 1.7, *EACH) - 1)
    shade = dice.field(4, grey.shape[-2:]) * dice.chance(0.4, *EACH) * dice.uniform(0, 0.25, *EACH)
    grey = (grey * shade.exp()).clamp(0, 255)
    gamma = 1 + pair.chance(0.25, *EACH) * pair.uniform(0, 1.2, *EACH)
    through, own, on_lids, gamma = (x.repeat_interleave(2, 0) for x in (*_patterns(stock, places[::2]), gamma))
    light = ((grey + 1) / level) ** gamma * through + own * gamma * dice.scale(0.9, 1.1, *EACH)
    covered = grey.lerp(light.clamp(min=1e-4) ** (1 / gamma) * level - 1, torch.maximum(visible, on_lids))
    covered = covered + torch.randn_like(grey) * dice.chance(0.3, *EACH) * dice.uniform(0, 1, *EACH)
    log = (grey + 8).log()
    texture = ((log - _light(log, visible)) * visible).clamp(-0.4, 0.4)
    return torch.cat([covered.clamp(0, 255), visible], 1), texture, codes


def _unlike(drawn: Tensor, texture: Tensor) -> Tensor:
    """Weighs the error in each octave against the texture's own contrast there, most in those that the code reads."""
    both, total = torch.cat([drawn - texture, texture], 1), drawn.new_zeros(())
    for weight in (0.06, 0.39, 0.39, 0.16):
        coarse = functional.avg_pool2d(both, 2)
        error, own = (both - functional.interpolate(coarse, scale_factor=2.0, mode="bilinear")).split(1, 1)
        unit = 1.5 * own.abs().mean((1, 2, 3), keepdim=True) + 0.002
        both, total = coarse, total + weight * ((error / unit).square() / 2).log1p().mean()
    return total


def deepen(
    network: DeepEncoder, teacher: Encoder, sources: list[Photos], steps: int, pairs: int, rate: float = 1e-3
) -> None:
    bank = Bank.fill(teacher, sources, min(max(steps * pairs // 150, 2), 1500))
    stock = Stock(ODDS, 3 * RADIUS, bank.strips.device)

    def loss(_: float) -> Tensor:
        covered, texture, codes = deep_batch(bank, stock, pairs)
        with fast(covered):
            values, logit, drawn = network.parts(covered)
        target, worth = codes[:, :8], codes[:, 8:].sigmoid()
        missed = functional.binary_cross_entropy_with_logits(values / GAIN, target.sigmoid(), reduction="none")
        drift = (missed * worth).sum() / (8 * worth.sum())
        drift = drift + 0.02 * functional.binary_cross_entropy_with_logits(logit, worth)

        code, true = soft_code(values / Encoder.CUT, logit, 2).flatten(1), ((target / 2).tanh() * worth).flatten(1)
        agreed = (code * true).sum(1)
        genuine = WHOLE * agreed / ((code * true).square().sum(1) + 10).sqrt()
        foreign = code - (agreed / (true.square().sum(1) + 5)).detach()[:, None] * true
        compared = (code[::2] * code[1::2]).square().sum(1) + 10
        stranger = WHOLE * (foreign[::2] * foreign[1::2]).sum(1) / compared.sqrt()
        shared = functional.softplus(stranger - 1.5, 2)
        separation = 1.5 * (genuine.clamp(min=-1) + 5).log().mean() - (0.12 * shared + 0.08 * shared.square()).mean()
        return 6 * drift + 3 * _unlike(drawn, texture) - separation

    fit(network, loss, steps, rate, 0.01, keep_norms=True)
