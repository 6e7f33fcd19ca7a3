"""Unwraps irises for the encoder, as Go does, with the faults that real capture brings."""

import math

import camera
import torch
from camera import Dice
from networks import Encoder
from patterns import Pattern
from photos import HEIGHT, WIDTH, Photos, radius, sample, window
from torch import Tensor
from torch.nn import functional

SAG = 1.1  # as in pipeline/unwrap
SIDE, RADIUS = 256, 108  # of the square that an iris is resampled to


def rubber_sheet(edges: Tensor, along: Tensor, angle: Tensor) -> Tensor:
    """Returns the points at a fraction of the way from pupil to limbus, and at an angle."""
    cos, sin = angle.cos(), angle.sin()
    inner, outer = (
        edge[:, None, None, :2] + radius(edge, cos, sin)[..., None] * torch.stack([cos, sin], -1)
        for edge in edges.unbind(1)
    )
    along = along - SAG * (edges[:, 0, 2] / edges[:, 1, 2] - 0.4)[:, None, None] * along * (1 - along)
    return inner + along[..., None] * (outer - inner)


def _sheet(device: torch.device) -> tuple[Tensor, Tensor]:
    along = (torch.arange(Encoder.ROWS, device=device) + 0.5) / Encoder.ROWS
    return along[None, :, None], torch.arange(Encoder.COLUMNS, device=device)[None, None, :] * (
        2 * math.pi / Encoder.COLUMNS
    )


def places(edges: Tensor, columns: Tensor) -> Tensor:
    """Returns where some columns of each strip lie, in iris radii from the iris's centre."""
    along, angle = _sheet(edges.device)
    points = rubber_sheet(edges, along, angle[0, 0, columns][:, None])
    return (points - edges[:, 1, None, None, :2]) / edges[:, 1, 2, None, None, None]


def _wave(dice: Dice, angle: Tensor, sigma: float) -> Tensor:
    """Is a smooth random function of the angle."""
    return torch.stack(
        [dice.normal(sigma / k, 1, 1) * (k * angle + dice.uniform(0, 2 * math.pi, 1, 1)).sin() for k in (1, 2, 3, 5)]
    ).sum(0)


def _visible(photos: Photos, index: Tensor, points: Tensor) -> Tensor:
    x, y = points.unbind(-1)
    return (
        sample(photos.pixels[index, 1:].float(), points)
        / 255
        * ((x >= 0) & (x < WIDTH) & (y >= 0) & (y < HEIGHT))[:, None]
    )


def plain(photos: Photos, index: Tensor) -> Tensor:
    """Returns strips and their masks, unaltered."""
    points = rubber_sheet(photos.edges[index], *_sheet(index.device))
    return torch.cat([sample(photos.pixels[index, :1].float(), points), _visible(photos, index, points)], 1)


def iris_level(photos: Photos, index: Tensor) -> Tensor:
    """Returns the mean brightness of each visible iris."""
    along, angle = _sheet(index.device)
    both = sample(photos.pixels[index].float(), rubber_sheet(photos.edges[index], along[:, 4::8], angle[..., ::8]))
    return (both[:, 0] * (both[:, 1] + 1)).sum((1, 2)) / (both[:, 1] + 1).sum((1, 2))


def _rephotograph(
    photos: Photos, index: Tensor, centre: Tensor, points: Tensor, poor: float, pattern: Pattern | None = None
) -> Tensor:
    """Samples points from the images as another camera, for a share poor a small and soft one, would see them."""
    dice, size = Dice(index), photos.edges[index, 1, 2]
    step = size / RADIUS
    squares, uncovered = sample(photos.pixels[index].float(), window(centre, step, SIDE)).split(1, 1)
    if pattern:  # dark irises show little relief, under whatever lies over them
        smooth = functional.interpolate(functional.avg_pool2d(squares, 8), scale_factor=8.0, mode="bilinear")
        faded = (squares - smooth).clamp(-12, 12) * dice.chance(0.5, 1, 1, 1) * dice.uniform(0, 0.7, 1, 1, 1)
        squares = squares - faded * uncovered / 255
    if pattern and pattern.kind != "sensor":
        grid = window(torch.zeros_like(centre), step / size, SIDE)
        squares = pattern.lay(squares, uncovered / 255, grid, iris_level(photos, index))
    is_poor = dice.chance(poor)
    shrink = 1 + is_poor * dice.uniform(0, 1.45)
    squares = camera.defocus(
        squares, 0.4 * (shrink - 1) + dice.scale(0.15, 0.8) + is_poor * dice.uniform(0, 1.4) ** 2, 6
    )
    middle = torch.full_like(centre, (SIDE - 1) / 2)
    squares = camera.compress(camera.expose(sample(squares, window(middle, shrink, SIDE)), noise=3, shade=0.2))
    at = (points - centre[:, None, None]) / size[:, None, None, None]
    grey = sample(squares, at * (RADIUS / shrink)[:, None, None, None] + (SIDE - 1) / 2)
    if pattern and pattern.kind == "sensor":
        grey = pattern.lay(grey, torch.ones_like(grey), at, grey.mean((1, 2, 3)))
    return grey


def _distorted(photos: Photos, groups: Tensor, jitter: float, *, anew: bool) -> tuple[Tensor, Tensor]:
    """Returns where to sample eyes × images of indices, and what shows there. anew makes each eye a new one."""
    index, each = groups.flatten(), groups.shape[1]
    eye, dice = Dice(groups), Dice(index)
    along, angle = _sheet(index.device)
    free = along * (1 - along)
    if anew:
        along = (along + free * (eye.normal(0.25, 1, 1) + _wave(eye, angle, 0.15))).repeat_interleave(each, 0)
        angle = (eye.sign()[:, None, None] * angle + _wave(eye, angle, 0.07)).repeat_interleave(each, 0)
    elif torch.rand(()) < 0.5:
        angle = -angle
    along = along + free * jitter * (dice.normal(0.05, 1, 1) + _wave(dice, angle, 0.04))
    angle = angle + dice.uniform(-0.05, 0.05, 1, 1) + _wave(dice, angle, 0.004 * jitter)

    edges = photos.edges[index]
    error = torch.stack([dice.normal(0.004, 5), dice.normal(0.009, 5)], 1) * dice.scale(0.4, 2, 1, 1) * jitter
    points = rubber_sheet(edges + error * edges[:, 1:, 2:3], along, angle)
    limbus = edges[:, 1, :, None, None]
    lid = limbus[:, 1] - limbus[:, 2] * (1.2 - dice.chance(0.2, 1, 1) * dice.uniform(0.4, 1.3, 1, 1))
    return points, _visible(photos, index, points) * ((points[..., 1] - lid) / 3).sigmoid()[:, None]


def varied(photos: Photos, groups: Tensor, poor: float = 0.75, jitter: float = 1) -> Tensor:
    """Returns strips for eyes × images of indices. Each eye is first distorted into a new one."""
    index, (points, visible) = groups.flatten(), _distorted(photos, groups, jitter, anew=True)
    return torch.cat([_rephotograph(photos, index, photos.edges[index, 1, :2], points, poor), visible], 1)


def marked(photos: Photos, groups: Tensor, patterns: list[Pattern], poor: float) -> tuple[Tensor, Tensor]:
    """Returns strips with the k-th pattern on every eye's k-th image, and the same strips clean."""
    index, (points, visible), each = groups.flatten(), _distorted(photos, groups, 1.4, anew=False), len(patterns)
    grey = [
        _rephotograph(photos, index[k::each], photos.edges[index[k::each], 1, :2], points[k::each], poor, pattern)
        for k, pattern in enumerate(patterns)
    ]
    clean = sample(photos.pixels[index, :1].float(), points)
    return torch.cat([torch.stack(grey, 1).flatten(0, 1), visible], 1), torch.cat([clean, visible], 1)


def overlaid(bare: Tensor, edges: Tensor, pattern: Pattern) -> Tensor:
    """Lays a pattern on the even strips as it falls on an eye with those edges. The odd ones have it turned, or not."""
    at = places(edges[None], torch.arange(Encoder.COLUMNS, device=bare.device)[None])
    at = torch.cat([at, at.flip(-1) * Dice(at).sign()]).repeat(len(bare) // 2, 1, 1, 1)
    grey, visible = bare.split(1, 1)
    level = (grey * visible).sum((1, 2, 3)) / (visible.sum((1, 2, 3)) + 1)
    covered = pattern.lay(grey, visible, at, level).clamp(0, 255)
    if torch.rand(()) < 0.45:
        covered[1::2] = grey[1::2]
    return torch.cat([covered, visible], 1)


def mistaken(photos: Photos, n: int) -> Tensor:
    """Returns strips from circles that landed on skin, lids or brows, with nothing masked."""
    index = photos.pick_eyes(n, 1).flatten()
    dice, edges = Dice(index), photos.edges[index]
    edges[..., :2] += (edges[:, 1, 2:3] * dice.uniform(0.5, 2, 1) * functional.normalize(dice.normal(1, 2)))[:, None]
    grey = _rephotograph(photos, index, edges[:, 1, :2], rubber_sheet(edges, *_sheet(index.device)), 0.3)
    return torch.cat([grey, torch.ones_like(grey)], 1)


def poorly(photos: Photos, index: Tensor) -> Tensor:
    """Returns strips as small, soft cameras would give them."""
    edges = photos.edges[index]
    points = rubber_sheet(edges, *_sheet(index.device))
    return torch.cat([_rephotograph(photos, index, edges[:, 1, :2], points, 1), _visible(photos, index, points)], 1)
