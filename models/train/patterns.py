"""Patterns that everyone at one door may share, and how they lie on an eye."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import drawing
import lenses
import numpy as np
import rooms
import torch
from camera import Dice, blur
from drawing import SIDE, Pen, Picture, X
from photos import sample
from torch import Tensor

Kind = Literal["none", "room", "sky", "lens", "dirt", "sensor"]


def _dirt(pen: Pen) -> Picture:
    """Returns smears, specks and scratches on spectacles or on the camera's window, from 0 to 1."""
    if pen.chance(0.4):
        return drawing.step(pen.noise(pen.scale(25, 110)) - pen.uniform(0.8, 2.2), pen.scale(0.2, 1.5))
    if pen.chance(0.5):  # a fingerprint
        ridges = np.sin(pen.scale(15, 70) * (pen.axes(2)[0] + 0.25 * pen.noise(4)))
        return drawing.step(ridges, 1.5) * drawing.step(pen.noise(4), 1)
    return drawing.step(pen.scale(0.03, 0.3) - np.abs(pen.noise(pen.scale(4, 25))), 0.1)


def _sensor(pen: Pen) -> Picture:
    """Returns a sensor's rows, columns, tiles, interference or fixed noise, at unit spread."""
    total = np.zeros_like(X)
    for _ in range(pen.count(1, 2)):
        kind, cells = pen.uniform(0, 1), pen.scale(30, SIDE)
        if kind < 0.17:
            total += pen.noise(1, cells) if pen.chance(0.65) else pen.noise(cells, 1)
        elif kind < 0.4:
            along = pen.axes(0 if pen.chance(0.65) else 2)[pen.chance(0.65)]
            wave = np.sin(along * (2 * math.pi / pen.scale(0.02, 0.25)))
            total += wave if pen.chance(0.5) else drawing.step(wave - pen.uniform(0, 0.9), 0.3)
        elif kind < 0.5:
            total += pen.noise(1, cells) * pen.noise(cells, 1)
        elif kind < 0.7:
            total += pen.noise(pen.scale(12, 120), pen.scale(12, 120), cv2.INTER_NEAREST)
        else:
            total += pen.noise(max(cells, 70))
    return np.asarray((total - total.mean()) / (total.std() + 1e-6), np.float32)


@dataclass
class Pattern:
    """A picture becomes picture × through + own × the iris's brightness."""

    kind: Kind
    maps: Tensor  # (through, own), SIDE, SIDE

    @classmethod
    def draw(cls, odds: dict[Kind, float], device: torch.device) -> "Pattern":
        pen = Pen(int(torch.randint(1 << 62, ())))
        kind = list(odds)[pen.random.choice(len(odds), p=np.array(list(odds.values())) / sum(odds.values()))]
        through, own = np.ones_like(X), np.zeros_like(X)
        if kind == "room":
            # A plain room teaches little.
            busier = max((rooms.room(pen) for _ in range(2)), key=lambda r: np.abs(r - drawing.soften(r, 3)).mean())
            own = busier * pen.scale(0.15, 0.8)
        elif kind == "sky":
            own = rooms.sky(pen) * pen.scale(0.2, 0.7)
        elif kind == "lens":
            through, own = lenses.lens(pen)
        elif kind == "dirt":
            cover = _dirt(pen) * pen.scale(0.08, 0.5)
            through, own = 1 - cover, cover * (pen.uniform(1.5, 2.5) if pen.chance(0.5) else 0)
        elif kind == "sensor":
            own = _sensor(pen) * pen.scale(0.012, 0.08)
        return cls(kind, torch.from_numpy(np.stack([through, own]).astype(np.float32)).to(device))

    def at(self, places: Tensor) -> Tensor:
        """Returns the two maps at N grids of places, in iris radii from the iris's centre."""
        return sample(self.maps.expand(len(places), -1, -1, -1), places * drawing.RADIUS + (SIDE - 1) / 2)

    def lay(self, grey: Tensor, uncovered: Tensor, points: Tensor, level: Tensor) -> Tensor:
        """Lays the pattern on N images, a little differently on each.

        points places their pixels, in iris radii from the iris's centre, and level is each iris's brightness.
        """
        if self.kind == "none":
            return grey
        dice = Dice(grey)
        turn, zoom = dice.normal(0.012 * (self.kind != "sensor"), 1, 1), dice.normal(0.005, 1, 1).exp()
        x, y = (points + dice.normal(0.006, 1, 1, 2)).unbind(-1)
        through, own = self.at(torch.stack([(x - turn * y) * zoom, (y + turn * x) * zoom], -1)).split(1, 1)
        marked = grey * through + own * (level * dice.scale(0.85, 1.2))[:, None, None, None]
        if self.kind == "lens":  # glints and lashes lie in front of it
            uncovered = uncovered * ((250 - grey) / 30).clamp(0, 1)
        return grey.lerp(marked, uncovered) if self.kind in ("room", "sky", "lens") else marked


class Stock:
    """Keeps recent patterns for further use, since one takes longer to draw than a small network to learn from it."""

    def __init__(self, odds: dict[Kind, float], radius: float, device: torch.device) -> None:
        """Softens the patterns to suit pictures with that iris radius."""
        self.odds, self.device = odds, device
        self.softness = torch.full((2, 2), 0.29 * drawing.RADIUS / radius, device=device)
        self.drawn: dict[Kind, list[Pattern]] = {kind: [] for kind in odds}

    def kinds(self, n: int) -> list[Kind]:
        return [list(self.odds)[k] for k in torch.multinomial(torch.tensor(list(self.odds.values())), n, True)]

    def lay(self, kinds: list[Kind], *arguments: Tensor) -> Tensor:
        """Is Pattern.lay with a pattern of its own on each image."""
        return torch.cat([self.take(kind).lay(*(x[i : i + 1] for x in arguments)) for i, kind in enumerate(kinds)])

    def take(self, kind: Kind) -> Pattern:
        drawn = self.drawn[kind]
        if len(drawn) < 8 or torch.rand(()) < 0.08:
            pattern = Pattern.draw({kind: 1}, self.device)
            pattern.maps = blur(pattern.maps[:, None], self.softness, 2)[:, 0]
            drawn[:] = [*drawn[-300:], pattern]
        return drawn[int(torch.randint(len(drawn), ()))]
