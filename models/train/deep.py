"""The deep encoder, which gives the encoder's bits for an iris that something covers."""

import torch
from networks import Encoder, Texture, double, texture_planes, wrap
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, 1, 1) for _ in range(2))
        nn.init.kaiming_normal_(self.first.weight)
        self.second.weight.data /= 2

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = x + self.second(self.first(x).relu_())
        return out


class Slopes(nn.Module):
    """Gives a strip's brightness over its mean, in which a reflection adds, and its slopes, the steep ones eased."""

    def forward(self, strip: Tensor) -> Tensor:
        grey, visible = strip[:, :1], strip[:, 1:]
        x = (grey + 8) / ((grey * visible).sum((2, 3), keepdim=True) / (visible.sum((2, 3), keepdim=True) + 1) + 8)
        across = functional.pad(x[..., 1:] - x[..., :-1], (0, 1))
        down = functional.pad(x[..., 1:, :] - x[..., :-1, :], (0, 0, 0, 1))
        slopes = 30 * torch.cat([across, down], 1)
        planes = torch.cat([3 * (x - 1), slopes / (1 + slopes.abs()).sqrt(), visible - 0.5], 1)
        return planes.clamp(-3, 3).contiguous(memory_format=torch.channels_last)


class Bare(nn.Module):
    """Draws the iris's own texture, as a logarithm about zero, and makes of it the planes that the encoder reads."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.draw = nn.Conv2d(channels, 4, 3, 1, 1)

    def forward(self, features: Tensor, strip: Tensor) -> tuple[Tensor, Tensor]:
        texture = 0.05 * functional.pixel_shuffle(self.draw(features).float(), 2) * strip[:, 1:]
        return texture, texture_planes(texture, strip[:, 1:]).contiguous(memory_format=torch.channels_last)


class OpenBits(nn.Module):
    """Is the encoder's last layer, for a stretch of strip whose ends need not meet."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(channels, 9, 1)

    def forward(self, features: Tensor, strip: Tensor) -> tuple[Tensor, Tensor]:
        out = self.mix(features).float()
        values = out[:, :8] - functional.avg_pool2d(out[:, :8], (1, 17), 1, (0, 8), count_include_pad=False)
        hidden = 1 - functional.avg_pool2d(strip[:, 1:], (8, 4))
        return 4 * values, out[:, 8:] + 3 - 12 * hidden * hidden


class DeepEncoder(nn.Module):
    """A U-Net takes the overlay off a strip. The encoder's layers read what is left, and how sure that is."""

    def __init__(self) -> None:
        super().__init__()
        self.float_in = Slopes()
        self.down2 = nn.Sequential(nn.Conv2d(4, 32, 4, 2, 1), Residual(32))
        self.down4 = nn.Sequential(nn.Conv2d(32, 48, 2, 2), Residual(48), Residual(48))
        self.down8 = nn.Sequential(nn.Conv2d(48, 64, 2, 2), Residual(64), Residual(64))
        self.from8, self.up4 = nn.Conv2d(64, 48, 1), Residual(48)
        self.from4, self.up2 = nn.Conv2d(48, 32, 1), Residual(32)
        self.float_bare = Bare(32)
        self.hints = nn.ModuleList(nn.Conv2d(channels, channels, 1) for channels in (32, 48, 64))
        self.float_out = OpenBits(64)
        self.start_from(Encoder().eval())

    def start_from(self, encoder: Encoder) -> None:
        """Takes an encoder's layers for reading."""
        layers = [list(layer.children()) for layer in encoder.body]
        self.read = nn.ModuleList(fuse_conv_bn_eval(conv, norm) for conv, norm, _ in layers)  # type: ignore[type-var, arg-type]
        self.float_out.mix.load_state_dict(encoder.float_out.mix.state_dict())
        self.float_out.mix.weight.data[:8] *= Encoder.CUT
        for parameter in self.hints.parameters():
            nn.init.zeros_(parameter)

    def parts(self, strip: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the values, each cell's logit and the bare texture, for any multiple of 8 columns."""
        x2 = self.down2(self.float_in(strip))
        x4 = self.down4(x2)
        x8 = self.down8(x4)
        x4 = self.up4(x4 + double(self.from8(x8)))
        x2 = self.up2(x2 + double(self.from4(x4)))
        texture, x = self.float_bare(x2, strip)
        widened = functional.interpolate(self.hints[2](x8), scale_factor=(1.0, 2.0))
        hints = {0: self.hints[0](x2), 1: self.hints[1](x4), 3: widened}
        for i, layer in enumerate(self.read):
            x = (layer(x) + hints[i] if i in hints else layer(x)).relu_()
        values, logit = self.float_out(x, strip)
        return values, logit, texture

    def forward(self, strip: Tensor) -> Tensor:
        values, logit, _ = self.parts(wrap(strip, Texture.MARGIN))
        margin = Texture.MARGIN // 4
        return (values * (logit > 0).float() / Encoder.CUT)[..., margin:-margin]
