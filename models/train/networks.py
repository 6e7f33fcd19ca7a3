"""The networks that every frame meets. Each takes grey levels and normalises them itself, so Go repeats none of it.

Whatever lies under an attribute named float_* is exported without quantisation.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

Pair = tuple[int, int]


def conv(before: int, after: int, stride: int | Pair = 1, kernel: Pair = (3, 3)) -> nn.Sequential:
    padding = ((kernel[0] - 1) // 2, (kernel[1] - 1) // 2)
    return nn.Sequential(
        nn.Conv2d(before, after, kernel, stride, padding, bias=False), nn.BatchNorm2d(after), nn.ReLU()
    )


def double(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="nearest")


class Standardise(nn.Module):
    """Removes exposure and contrast. The root lifts a dark pupil's edge."""

    def forward(self, grey: Tensor) -> Tensor:
        x = (grey.clamp(min=0) + 4).sqrt()
        x = x - x.mean((2, 3), keepdim=True)
        return (x / ((x * x).mean((2, 3), keepdim=True) + 0.05).sqrt()).clamp(-4, 4)


class Finder(nn.Module):
    """Looks at a shrunken frame whose sides are multiples of 16.

    For each 8 × 8 cell it gives the logit that an iris is centred near, the offset
    to that centre in cells, and the logarithm of the radius in cells.
    """

    STRIDE = 8

    def __init__(self) -> None:
        super().__init__()
        self.float_in = Standardise()
        self.down = nn.Sequential(conv(1, 16, 2, (4, 4)), conv(16, 32, 2), conv(32, 48, 2), conv(48, 48))
        self.deep = nn.Sequential(conv(48, 64, 2), conv(64, 64), conv(64, 48))
        self.up = conv(48, 32)
        self.float_out = nn.Conv2d(32, 4, 1)

    def forward(self, grey: Tensor) -> Tensor:
        x = self.down(self.float_in(grey))
        out: Tensor = self.float_out(self.up(x + double(self.deep(x))))
        return out


class Segmenter(nn.Module):
    """Looks at a square around an iris, and gives three maps of logits at half its size:
    inside the pupil, inside the limbus (both also where hidden), and not hidden.
    """

    SIDE = 128
    RADIUS = 44  # of the iris in that square

    def __init__(self) -> None:
        super().__init__()
        self.float_in = Standardise()
        self.down4 = nn.Sequential(conv(1, 16, 2, (4, 4)), conv(16, 32, 2, (4, 4)), conv(32, 32))
        self.down8 = nn.Sequential(conv(32, 48, 2), conv(48, 48))
        self.deep = nn.Sequential(conv(48, 64, 2), conv(64, 64), conv(64, 64), conv(64, 64), conv(64, 48))
        self.up8 = nn.Sequential(conv(48, 48), conv(48, 32))
        self.up4 = nn.Sequential(conv(32, 32), conv(32, 32))
        self.float_out = nn.Sequential(nn.Conv2d(32, 12, 1), nn.PixelShuffle(2))

    def forward(self, grey: Tensor) -> Tensor:
        x4 = self.down4(self.float_in(grey))
        x8 = self.down8(x4)
        x8 = self.up8(x8 + double(self.deep(x8)))
        out: Tensor = self.float_out(self.up4(x4 + double(x8)))
        return out


def wrap(x: Tensor, margin: int) -> Tensor:
    """Continues a strip around the circle."""
    return torch.cat([x[..., -margin:], x, x[..., :margin]], -1)


def running_mean(x: Tensor, reach: int) -> Tensor:
    return functional.avg_pool2d(wrap(x, reach), (1, 2 * reach + 1), 1)


def texture_planes(x: Tensor, visible: Tensor) -> Tensor:
    """Returns a texture at unit contrast, its mask, and its fine detail at true contrast.

    A reflection sets the unit. The detail still shows the faint iris between its edges, and that those are too strong.
    """
    # The mean root, unlike the mean square, is hardly moved by lashes and glints.
    root = (x.detach().abs() + 1e-8).sqrt().sum((2, 3), keepdim=True) / (visible.sum((2, 3), keepdim=True) + 1)
    detail = (x - functional.interpolate(functional.avg_pool2d(x, 4), scale_factor=4.0, mode="bilinear")) * visible
    planes = [(x / (5 * root * root + 0.01)).tanh(), visible - 0.5, (25 * detail).tanh(), (8 * detail.abs()).tanh()]
    return torch.cat(planes, 1)


class Texture(nn.Module):
    """Reduces a strip and its mask to the planes of its visible texture."""

    MARGIN = 24

    def forward(self, strip: Tensor) -> Tensor:
        grey, visible = strip[:, :1], strip[:, 1:]
        x = (grey.clamp(min=0) + 8).log()
        # The light varies slowly along the angle, so its mean is taken on an eighth of the columns.
        sums = running_mean(functional.avg_pool2d(torch.cat([x * visible, visible], 1), (1, 8)), 3)
        light = sums[:, :1] / (sums[:, 1:] + 1e-5)
        x = (x - functional.interpolate(light, scale_factor=(1.0, 8.0), mode="bilinear")) * visible
        return wrap(texture_planes(x, visible), self.MARGIN)


class Bits(nn.Module):
    """Turns features into a value for each bit, and a logit that each cell is worth reading."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(channels, 9, 1)

    def forward(self, features: Tensor) -> Tensor:
        margin = Texture.MARGIN // 4
        out = self.mix(features)[..., margin:-margin].float()
        # Without its running mean, no channel can be constant along the angle and match everyone.
        values = out[:, :8]
        return torch.cat([values - running_mean(values, 8), out[:, 8:]], 1)


class Encoder(nn.Module):
    """Turns a 64 × 512 strip and its mask into 8 channels × 8 rows × 128 columns of values.

    A value's sign is a bit, which is usable where the value's size is above 1.
    """

    ROWS, COLUMNS = 64, 512
    CUT = 0.6  # the least trained value that a door uses: the weaker bits hold more of the iris, and less of a pattern

    def __init__(self, widths: tuple[int, ...] = (32, 48, 48, 64, 64, 64, 64)) -> None:
        super().__init__()
        self.float_in = Texture()
        self.body = nn.Sequential(
            conv(4, widths[0], 2, (4, 4)),
            conv(widths[0], widths[1], 2, (4, 4)),
            conv(widths[1], widths[2]),
            conv(widths[2], widths[3], (2, 1), (4, 3)),
            *(conv(before, after) for before, after in zip(widths[3:], widths[4:], strict=False)),
        )
        self.float_out = Bits(widths[-1])

    def parts(self, strip: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the values and each cell's logit."""
        out = self.float_out(self.body(self.float_in(strip)))
        hidden = 1 - functional.avg_pool2d(strip[:, 1:], (8, 4))
        return 4 * out[:, :8], out[:, 8:] + 3 - 12 * hidden * hidden

    def forward(self, strip: Tensor) -> Tensor:
        values, logit = self.parts(strip)
        return values * (logit > 0).float()


class Detail(nn.Module):
    """Gives a picture's fine detail at unit local contrast and as it is, and its tones."""

    def __init__(self) -> None:
        super().__init__()
        self.tones = Standardise()

    def forward(self, grey: Tensor) -> Tensor:
        def around(x: Tensor) -> Tensor:
            coarse = functional.avg_pool2d(functional.avg_pool2d(x, 4), 3, 1, 1, count_include_pad=False)
            return functional.interpolate(coarse, scale_factor=4.0, mode="bilinear")

        x = (grey.clamp(min=0) + 12).log()
        detail = x - around(x)
        even = (detail / (around(detail.abs()) + 0.006)).clamp(-4, 4)
        return torch.cat([even, 3 * (6 * detail).tanh(), self.tones(grey)], 1)


class Rings(nn.Module):
    """Unrolls the middle of a square. What is printed around a lens then repeats along a row."""

    ROWS, COLUMNS = 48, 256

    def __init__(self, inner: float, outer: float) -> None:
        """The radii are shares of half the side."""
        super().__init__()
        angle = torch.arange(self.COLUMNS) * (2 * math.pi / self.COLUMNS) - math.pi / 2  # the seam is under the lid
        self.points: Tensor
        points = torch.linspace(inner, outer, self.ROWS)[:, None, None] * torch.stack([angle.cos(), angle.sin()], -1)
        self.register_buffer("points", points[None], persistent=False)

    def forward(self, planes: Tensor) -> Tensor:
        return functional.grid_sample(planes, self.points.expand(planes.shape[0], -1, -1, -1), align_corners=False)


class Screener(nn.Module):
    """Looks at a square around an iris, and gives four logits: that it is under a printed lens, that it is a paper
    print, the share of its visible texture that is an overlay, and that share if sharp reflections are left out.
    """

    SIDE = 192
    RADIUS = 74  # of the iris in that square
    CELL = 16

    def __init__(self) -> None:
        super().__init__()
        self.float_in = Detail()
        self.body = nn.Sequential(
            *(conv(3, 16, 2, (4, 4)), conv(16, 32, 2), conv(32, 32), conv(32, 48, 2), conv(48, 48)),
            *(conv(48, 64, 2), conv(64, 64)),
        )
        self.float_rings = Rings(0.2, 0.95)
        self.body_rings = nn.Sequential(
            *(conv(3, 16, 2, (4, 4)), conv(16, 32, 2), conv(32, 32), conv(32, 48, 2), conv(48, 48)),
            *(conv(48, 64, 2), conv(64, 64)),
        )
        self.float_out = nn.Sequential(nn.Linear(512, 96), nn.ReLU(), nn.Linear(96, 4))
        # The same answers from each cell, and from the rings alone, only speed up training.
        self.cells, self.rings = nn.Conv2d(64, 4, 1), nn.Linear(384, 4)

    def parts(self, grey: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        planes = self.float_in(grey)
        deep = self.body(planes.contiguous(memory_format=torch.channels_last))
        rings = self.body_rings(self.float_rings(planes).contiguous(memory_format=torch.channels_last))
        around = torch.cat([rings.mean(3), 0.3 * rings.amax(3)], 1).flatten(1)
        whole = self.float_out(torch.cat([deep.mean((2, 3)), 0.3 * deep.amax((2, 3)), around], 1))
        return whole, self.cells(deep), self.rings(around)

    def forward(self, grey: Tensor) -> Tensor:
        return self.parts(grey)[0]
