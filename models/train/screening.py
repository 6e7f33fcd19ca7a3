"""Trains the screener, which tells printed lenses, paper prints and overlays from a bare eye."""

import math
from collections import deque

import camera
import paper
import strips
import torch
from camera import Dice
from loop import fast, fit
from networks import Screener
from patterns import Kind, Stock
from photos import Photos, depth, sample, window
from torch import Tensor
from torch.nn import functional

SIDE, RADIUS, CELL = Screener.SIDE, Screener.RADIUS, Screener.CELL
ODDS: dict[Kind, float] = {"none": 0.31, "room": 0.17, "sky": 0.15, "lens": 0.24, "dirt": 0.01, "sensor": 0.12}
PRINTS = 0.2
FAINTEST = 2  # texture that shows a lens, in grey levels
SEEN = 4  # how often a picture is used


def _band(images: Tensor) -> Tensor:
    """Returns the local power of the detail that an iris code reads, at a quarter of the size."""
    x = functional.avg_pool2d(images, 2)
    x = (
        functional.avg_pool2d(x, 2, 1, 1)[..., 1:, 1:]
        - functional.avg_pool2d(x, 6, 1, 3, count_include_pad=False)[..., 1:, 1:]
    )
    return functional.avg_pool2d(x.square(), 4, 2, 1)


def _stranger(squares: Tensor, iris: Tensor, out: Tensor) -> Tensor:
    """Gives some irises the strong relief of pale eyes, and the dark rim or bands of young ones, which are no lens."""
    dice = Dice(squares)
    relief = (squares - camera.blur(squares, dice.uniform(1.5, 4, 1).expand(-1, 2), 8)).clamp(-18, 18)
    squares = squares + iris * relief * dice.chance(0.4, 1, 1, 1) * dice.uniform(0, 2, 1, 1, 1)
    zone = ((dice.uniform(0.5, 0.8, 1, 1, 1) - out) * 20).sigmoid()  # around the pupil
    squares = squares + iris * zone * relief * dice.chance(0.2, 1, 1, 1) * dice.uniform(1, 4, 1, 1, 1)
    freckles = camera.mottle(squares, dice.uniform(1, 3.5, 1).expand(-1, 2), 8) * dice.chance(0.15, 1, 1, 1)
    squares = squares * (iris * (1 - zone) * freckles * dice.uniform(0.02, 0.07, 1, 1, 1)).exp()
    for chance, nearest, low, high in ((0.4, 0.85, -1, -0.1), (0.3, 0.45, -0.4, 0.4)):
        band = ((out - dice.uniform(nearest, 1, 1, 1, 1)) / dice.scale(0.05, 0.35, 1, 1, 1)).square().neg().exp()
        squares = squares * (iris * band * dice.chance(chance, 1, 1, 1) * dice.uniform(low, high, 1, 1, 1)).exp()
    return squares


def _gloomy(squares: Tensor, chosen: Tensor) -> Tensor:
    """Makes some pictures dim, with the blotches that a colour camera's noise becomes. They are not paper's grain."""
    at = chosen.nonzero().flatten()
    if not len(at):
        return squares
    dice = Dice(at)
    size = dice.scale(0.6, 2.2, 1) * dice.scale(0.75, 1.3, 2)
    blotches = camera.mottle(squares[at], size, 5)
    dim = squares[at] * dice.uniform(18, 75, 1, 1, 1) / squares[at].mean((1, 2, 3), keepdim=True)
    dim = camera.defocus(dim, dice.uniform(0.3, 1.8), 4) + blotches * dice.scale(0.5, 2.2, 1, 1, 1)
    return squares.index_copy(0, at, dim.clamp(0, 255).round())


def _hazy(squares: Tensor, chosen: Tensor) -> Tensor:
    """Floods some pictures with stray light, which leaves a sensor's lines and noise to look like a printer's bands."""
    dice, each = Dice(squares), (1, 1, 1)
    rows = camera.blur(dice.normal(1, 1, SIDE, 1), dice.scale(0.3, 1.2, 1).expand(-1, 2), 3)
    ripple = (torch.arange(SIDE, device=squares.device)[:, None] * dice.scale(0.3, 2.5, *each)).sin()
    lines = rows / rows.std((1, 2), keepdim=True) * dice.uniform(0, 1, *each) + ripple * dice.uniform(0, 1, *each)
    faults = dice.chance(0.7, *each) * lines + torch.randn_like(squares) * dice.uniform(0.3, 1.2, *each)
    flooded = dice.uniform(30, 120, *each) + squares * dice.uniform(0.2, 0.55, *each) + faults
    return squares.lerp(flooded, chosen[:, None, None, None])


def screener_batch(photos: Photos, n: int, stock: Stock) -> tuple[Tensor, Tensor, Tensor]:
    """Returns squares, the four answers for each, and for each cell those answers and its share of visible iris."""
    index = photos.pick_eyes(n, 1).flatten()
    pupil, limbus, dice, n = photos.edges[index, 0], photos.edges[index, 1], Dice(index), len(index)
    r = limbus[:, 2]
    points = window(
        limbus[:, :2] + r[:, None] * dice.normal(0.025, 2),
        r / RADIUS * dice.normal(0.04).exp(),
        SIDE,
        dice.normal(0.1),
        dice.sign(),
    )
    # The frame may end near the iris.
    reach = r[:, None, None, None] * (dice.uniform(0.8, 2, 1, 1, 4) + 9 * dice.chance(0.8, 1, 1, 1))
    framed = points.clamp(limbus[:, None, None, :2] - reach[..., :2], limbus[:, None, None, :2] + reach[..., 2:])
    clean, uncovered = sample(photos.pixels[index].float(), framed).split(1, 1)
    places, uncovered = (points - limbus[:, None, None, :2]) / r[:, None, None, None], uncovered / 255
    out = places.norm(dim=-1)[:, None]
    iris = uncovered * (out < 1) * (depth(pupil, points) < 0)[:, None]
    pale = 1 - dice.chance(0.25) * dice.uniform(0.4, 0.8)  # a bright, flat iris, on which a reflection clips
    clean = 255 * (_stranger(clean, iris, out).clamp(min=0) / 255) ** pale[:, None, None, None]
    level = 255 * (strips.iris_level(photos, index) / 255) ** pale

    kinds = stock.kinds(n)
    is_room, is_lens, is_sensor = (
        torch.tensor([kind == k for kind in kinds], device=r.device) for k in ("room", "lens", "sensor")
    )
    spin = window(
        torch.zeros_like(limbus[:, :2]),
        r * 0 + 1 / RADIUS,
        SIDE,
        dice.uniform(0, 2 * math.pi) * (is_lens + dice.chance(0.3) * ~is_sensor),
        dice.sign(),
    )
    mirrors = uncovered.lerp(iris, (dice.chance(0.35) * ~is_lens)[:, None, None, None])  # a pupil may stay black
    marked = stock.lay(kinds, clean, mirrors, spin, level)
    hard = (marked - clean) * ~is_room[:, None, None, None]
    also: list[Kind] = ["room" if kind in ("lens", "sensor") and torch.rand(()) < 0.12 else "none" for kind in kinds]
    marked = stock.lay(also, marked, uncovered * (dice.field(5, clean.shape[-2:]) > 0), spin, level)
    marked = marked.clamp(max=255)
    own, iris = _band(clean) + (0.006 * level[:, None, None, None]).square(), functional.avg_pool2d(iris, 4)
    foreign = torch.cat([_band(marked - clean), _band(hard)], 1)
    shares = foreign / (foreign + own)
    overlays = (shares * iris).sum((2, 3)) / iris.sum((2, 3)).clamp(min=1)

    # A sensor's pattern comes after the lens's blur, and a print before it.
    is_print = dice.chance(PRINTS) * ~is_lens
    late = hard * is_sensor[:, None, None, None]
    squares, chosen = marked - late, is_print.nonzero().flatten()
    if len(chosen):
        squares[chosen] = paper.printed(squares[chosen])
    poor = dice.chance(0.4) * (1 - 0.6 * is_print)
    shrink = 1 + poor * dice.uniform(0, 0.8)
    squares = (
        camera.defocus(squares, 0.4 * (shrink - 1) + dice.scale(0.15, 0.7) + poor * dice.uniform(0, 1.2) ** 2, 4) + late
    )
    middle = torch.full_like(limbus[:, :2], (SIDE - 1) / 2)
    squares = camera.compress(camera.expose(sample(squares, window(middle, shrink, SIDE)), noise=4, shade=0.2))
    squares = sample(squares, window(middle, 1 / shrink, SIDE))
    squares = squares * (1 - dice.chance(0.3, 1, 1, 1) * dice.uniform(0, 0.5, 1, 1, 1))  # a glint need not be white
    is_gloomy = dice.chance(0.16) * (1 - is_print) * (1 - is_lens * dice.chance(0.5))
    squares = _hazy(_gloomy(squares, is_gloomy), dice.chance(0.1) * (1 - is_print) * (1 - is_gloomy))

    # A lens that hides next to nothing, or that the camera hides, is neither taught nor held against the network.
    shown = ((_band(squares) * iris).sum((1, 2, 3)) / iris.sum((1, 2, 3)).clamp(min=1)).sqrt()
    lens = torch.where(is_lens & ((overlays[:, 1] < 0.22) | (shown < FAINTEST)), torch.nan, is_lens.float())
    weight = functional.avg_pool2d(iris, CELL // 4)
    shares = functional.avg_pool2d(shares * iris, CELL // 4) / (weight + 1e-3)
    inked = shares[:, 1:] * is_lens[:, None, None, None]
    cells = torch.cat([inked, is_print[:, None, None, None].expand_as(inked), shares, weight], 1)
    overlays = torch.where(is_print[:, None] > 0, torch.nan, overlays)
    return squares, torch.cat([lens[:, None], is_print[:, None], overlays], 1), cells


def train_screener(network: Screener, sources: list[Photos], steps: int, batch: int, rate: float = 4e-3) -> None:
    """A picture takes longer to make than to learn from, so most are earlier ones, mirrored and in other tones."""
    stock = Stock(ODDS, RADIUS, sources[0].pixels.device)
    earlier: deque[tuple[Tensor, ...]] = deque(maxlen=100 * batch)

    def again() -> tuple[Tensor, ...]:
        square, answers, cells = earlier[int(torch.randint(len(earlier), ()))]
        if torch.rand(()) < 0.5:
            square, cells = square.flip(-1), cells.flip(-1)
        return 255 * (square.clamp(min=0) / 255) ** float(torch.empty(()).uniform_(0.8, 1.25)), answers, cells

    def loss(_: float) -> Tensor:
        photos = sources[int(torch.randint(len(sources), ()))]
        new = list(zip(*screener_batch(photos, max(batch // SEEN, 2), stock), strict=True))
        earlier.extend(new)
        pictures = new + [again() for _ in range(batch - len(new))]
        squares, answers, cells = (torch.stack(part) for part in zip(*pictures, strict=True))
        with fast(squares):
            whole, each, rings = network.parts(squares)
        missed, alone = (
            functional.binary_cross_entropy_with_logits(logits.float(), answers.nan_to_num(), reduction="none")
            for logits in (whole, rings)
        )
        local = functional.binary_cross_entropy_with_logits(each.float(), cells[:, :4], reduction="none")
        on_iris = ((local[:, :1] + 2 * local[:, 2:3] + local[:, 3:]) * cells[:, 4:]).sum() / cells[:, 4:].sum()
        weights = answers.isfinite() * answers.new_tensor([2, 1.5, 4, 4])
        weights[:, 3] *= 1 + 5 * answers[:, 3].nan_to_num() * (answers[:, 0] == 0)  # in doubt, a reflection is soft
        return ((missed + 0.3 * alone) * weights).sum(1).mean() + on_iris + 0.5 * local[:, 1].mean()

    fit(network, loss, steps, rate)
