"""Labelled images, held on the training device."""

import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

WIDTH, HEIGHT = 640, 480
LARGEST_RADIUS = 140
FIELDS = [f"{edge}_{part}" for edge in ("pupil", "limbus") for part in ("x", "y", "r", "cos2", "sin2")]


def _read(folder: Path, row: dict[str, str]) -> tuple[Tensor, Tensor]:
    """Returns image and mask, fitted to the canvas around the eye, and the boundaries on that canvas."""
    colour = np.asarray(cv2.imread(str(folder / row["path"]), cv2.IMREAD_ANYCOLOR))
    grey = colour if colour.ndim == 2 else colour[..., 2]
    mask = cv2.imread(str(folder / row["mask"]), cv2.IMREAD_GRAYSCALE) if row["mask"] else np.zeros_like(grey)
    both = np.dstack([grey, np.asarray(mask)])
    edges = np.array([float(row[field]) for field in FIELDS], np.float32).reshape(2, 5)
    if (scale := LARGEST_RADIUS / float(edges[1, 2])) < 1:
        both = cv2.resize(both, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        edges *= scale
        edges[:, :2] += (scale - 1) / 2
    left = int(np.clip(edges[1, 0] - WIDTH / 2, 0, max(both.shape[1] - WIDTH, 0)))
    top = int(np.clip(edges[1, 1] - HEIGHT / 2, 0, max(both.shape[0] - HEIGHT, 0)))
    both = both[top : top + HEIGHT, left : left + WIDTH]
    edges[:, :2] -= (left, top)
    both = cv2.copyMakeBorder(both, 0, HEIGHT - both.shape[0], 0, WIDTH - both.shape[1], cv2.BORDER_REPLICATE)
    return torch.from_numpy(both).permute(2, 0, 1), torch.from_numpy(edges)


@dataclass
class Photos:
    """Images with their labels. The images of one eye are adjacent."""

    pixels: Tensor  # N, (image, open mask), HEIGHT, WIDTH
    edges: Tensor  # N, (pupil, limbus), (x, y, r, cos2, sin2)
    is_open: Tensor  # N
    first: Tensor  # for each open eye, its first image
    count: Tensor  # and how many it has

    @classmethod
    def load(cls, folders: list[Path], device: torch.device) -> "Photos":
        """Reads folders that the eyes or label command wrote."""
        rows: list[tuple[Path, dict[str, str]]] = []
        for folder in folders:
            with (folder / "manifest.csv").open(newline="") as file:
                rows += [(folder, row) for row in sorted(csv.DictReader(file), key=lambda r: (r["subject"], r["eye"]))]
        pixels = torch.empty(len(rows), 2, HEIGHT, WIDTH, dtype=torch.uint8, device=device)
        edges = torch.empty(len(rows), 2, 5)
        with ThreadPoolExecutor() as pool:
            for i, (both, edge) in enumerate(pool.map(lambda pair: _read(*pair), rows)):
                pixels[i], edges[i] = both.to(device), edge
        eyes: dict[tuple[Path, str, str], list[int]] = {}
        for i, (folder, row) in enumerate(rows):
            if row["mask"]:
                eyes.setdefault((folder, row["subject"], row["eye"]), []).append(i)
        return cls(
            pixels,
            edges.to(device),
            torch.tensor([bool(row["mask"]) for _, row in rows], device=device),
            torch.tensor([images[0] for images in eyes.values()], device=device),
            torch.tensor([len(images) for images in eyes.values()], device=device),
        )

    def pick(self, n: int) -> Tensor:
        """Returns n random image indices."""
        return torch.randint(len(self.pixels), (n,), device=self.pixels.device)

    def pick_eyes(self, eyes: int, each: int) -> Tensor:
        """Returns eyes × each indices: images of distinct eyes, repeated only where an eye has too few."""
        chosen = torch.multinomial(self.count.float() - 0.99, min(eyes, len(self.count)))
        count = self.count[chosen, None]
        places = torch.arange(max(len(self.pixels) // len(self.count) * 4, each), device=count.device)
        order = (torch.rand(len(chosen), len(places), device=count.device) + (places >= count)).argsort(1)
        return self.first[chosen, None] + order[:, :each] % count


def sample(images: Tensor, points: Tensor) -> Tensor:
    """Interpolates N images at N grids of (x, y) pixel coordinates. Edges repeat."""
    height, width = images.shape[-2:]
    grid = torch.stack([points[..., 0] * (2 / (width - 1)) - 1, points[..., 1] * (2 / (height - 1)) - 1], -1)
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=True)


def window(centre: Tensor, step: Tensor, side: int, roll: Tensor | None = None, mirror: Tensor | None = None) -> Tensor:
    """Returns N square grids of points. mirror is 1, or -1 to flip left and right."""
    ticks = torch.arange(side, device=centre.device) - (side - 1) / 2
    x, y = ticks[None, None, :] * step[:, None, None], ticks[None, :, None] * step[:, None, None]
    if mirror is not None:
        x = x * mirror[:, None, None]
    if roll is not None:
        cos, sin = roll.cos()[:, None, None], roll.sin()[:, None, None]
        x, y = x * cos - y * sin, x * sin + y * cos
    return torch.stack(torch.broadcast_tensors(x + centre[:, 0, None, None], y + centre[:, 1, None, None]), -1)


def radius(edge: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Returns N boundaries' radii along N grids of unit vectors."""
    r, cos2, sin2 = (edge[:, k, None, None] for k in (2, 3, 4))
    return r + cos2 * (cos * cos - sin * sin) + sin2 * 2 * sin * cos


def depth(edge: Tensor, points: Tensor) -> Tensor:
    """Returns how far points lie inside their boundary, in pixels."""
    offset = points - edge[:, None, None, :2]
    distance = offset.norm(dim=-1) + 1e-6
    return radius(edge, offset[..., 0] / distance, offset[..., 1] / distance) - distance
