"""Exports the periocular model: the start of an ImageNet ResNet-18 and a linear head fitted to eyes.

Usage: python models/train/periocular.py MANIFEST...

The network is not trained. The head picks the channels that tell eyes apart, centres the result so that strangers'
cosines lie around zero, and damps the directions in which all eyes vary most, which are mostly framing and light.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import timm
import torch
from export import export_float, export_int8
from torch import nn

REPOSITORY = Path(__file__).resolve().parents[2]
BACKBONE = "resnet18.tv_in1k"
GO_TAGS = "gocv_specific_modules,gocv_videoio,gocv_features2d"
SIDE = 88  # gives 11 x 11 features, pooled to 5 x 5
CHANNELS = 40
LENGTH = CHANNELS * 5 * 5
DAMPED = 128
CALIBRATION_CROPS = 300


def read_crops(manifests: list[Path]) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns crops and their eyes' numbers. Each is also given mirrored, as another eye."""
    command = ["go", "run", "-tags", GO_TAGS, "./models/train/crops", f"-side={SIDE}"]
    paths = [str(path.resolve()) for path in manifests]
    stream = subprocess.run(command + paths, cwd=REPOSITORY, check=True, stdout=subprocess.PIPE).stdout
    records = np.frombuffer(stream, dtype=[("eye", "<u4"), ("crop", "u1", (1, SIDE, SIDE))])
    if len(records) < 2 * DAMPED:
        raise SystemExit(f"eyes were found in {len(records) // 2} images; the fit needs at least {DAMPED}")
    crops, eyes = torch.tensor(records["crop"].copy()), torch.tensor(records["eye"].astype(np.int64))
    return torch.cat([crops, crops.flip(3)]), torch.cat([2 * eyes, 2 * eyes + 1])


class Periocular(nn.Module):
    """Takes a grey crop with values from 0 to 1, and gives a descriptor."""

    def __init__(self) -> None:
        super().__init__()
        # timm sums the first convolution's weights over the colours to take one channel.
        resnet = timm.create_model(BACKBONE, pretrained=True, in_chans=1)
        layers = ["conv1", "bn1", "act1", "maxpool", "layer1", "layer2.0"]
        self.backbone = nn.Sequential(*map(resnet.get_submodule, layers), nn.AvgPool2d(3, stride=2))
        self.channels = nn.Conv2d(128, CHANNELS, 1)
        self.directions = nn.Linear(LENGTH, DAMPED, bias=False)
        self.correction = nn.Linear(DAMPED, LENGTH)

    def features(self, crops: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.backbone((crops - 0.449) / 0.226)  # ImageNet's mean and deviation
        return features

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        chosen = self.channels(self.features(crops)).flatten(1)
        descriptor: torch.Tensor = chosen + self.correction(self.directions(chosen))
        return descriptor

    def fit(self, crops: torch.Tensor, eyes: torch.Tensor) -> None:
        features = torch.cat([self.features(batch / 255) for batch in crops.split(64)])
        projection = discriminants(features, eyes)
        self.channels.weight.data = projection[:, :, None, None].contiguous()
        self.channels.state_dict()["bias"].copy_(-projection @ features.mean((0, 2, 3)))

        chosen = self.channels(features).flatten(1)
        mean = chosen.mean(0)
        variances, axes = (part.flip(-1) for part in torch.linalg.eigh(chosen.T.cov()))
        directions = axes[:, :DAMPED]
        correction = directions * ((variances[DAMPED] / variances[:DAMPED]).sqrt() - 1)
        self.directions.weight.data = directions.T.contiguous()
        self.correction.weight.data = correction.contiguous()
        self.correction.bias.data = -(mean + correction @ (directions.T @ mean))


def discriminants(features: torch.Tensor, eyes: torch.Tensor) -> torch.Tensor:
    """Returns the mixtures of channels that vary most between eyes for what they vary within one (Fisher's LDA)."""

    def covariance(deviations: torch.Tensor) -> torch.Tensor:
        return deviations.transpose(0, 1).flatten(1).cov()

    _, eyes, counts = eyes.unique(return_inverse=True, return_counts=True)
    means = torch.zeros(len(counts), *features.shape[1:]).index_add(0, eyes, features) / counts[:, None, None, None]
    within = covariance(features - means[eyes])
    within += 0.1 * within.diagonal().mean() * torch.eye(len(within))
    whiten = torch.linalg.cholesky(within).inverse()
    _, axes = torch.linalg.eigh(whiten @ covariance(features - features.mean(0)) @ whiten.T)
    projection: torch.Tensor = axes[:, -CHANNELS:].T @ whiten
    return projection


def keep_float(node: str) -> bool:
    """Spares the first convolution and the head, whose rounding errors would be most of what centring leaves."""
    return not node.startswith("/backbone/") or node == "/backbone/backbone.0/Conv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifests", nargs="+", type=Path, help="path,subject,eye lists of training images")
    parser.add_argument("--out", type=Path, default=REPOSITORY / "models" / "periocular.onnx")
    parser.add_argument("--float-out", type=Path, help="also write the model unquantized, for comparison")
    args = parser.parse_args()

    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    crops, eyes = read_crops(args.manifests)
    network = Periocular().eval()
    network.fit(crops, eyes)
    samples = crops[torch.randperm(len(crops))[:CALIBRATION_CROPS]] / 255
    export_int8(network, samples, args.out, keep_float=keep_float)
    if args.float_out:
        export_float(network, samples[0], args.float_out)
    print(f"{args.out}: {args.out.stat().st_size} bytes, fitted to {len(crops)} crops")


if __name__ == "__main__":
    main()
