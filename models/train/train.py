"""Makes a folder of calibrated int8 models from manifests of your own images. See docs/research/training.md."""

import argparse
import logging
import subprocess
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import quantise
import torch
from deep import DeepEncoder
from deepening import deepen
from encoding import train_encoder, validate
from hardening import harden
from loop import log
from networks import Encoder, Finder, Screener, Segmenter
from photos import Photos
from screening import train_screener
from segmentation import train_finder, train_segmenter
from torch import nn

HERE = Path(__file__).resolve().parent
TAGS = "gocv_specific_modules,gocv_videoio,gocv_features2d"


@dataclass(frozen=True)
class Effort:
    """How much to train."""

    eyes: int  # synthetic identities, with four pictures each
    steps: float  # as a share of the full recipe's
    batch: float  # likewise

    def of(self, steps: int, batch: int) -> tuple[int, int]:
        return max(round(steps * self.steps), 2), max(round(batch * self.batch), 4)


EFFORTS = {"full": Effort(4000, 1, 1), "cpu": Effort(400, 0.15, 1 / 8), "smoke": Effort(16, 0.002, 1 / 16)}


class Networks(nn.Module):
    """The five networks, as one checkpoint."""

    def __init__(self) -> None:
        super().__init__()
        self.finder, self.segmenter, self.encoder = Finder(), Segmenter(), Encoder()
        self.screener, self.deep = Screener(), DeepEncoder()

    def learn_from_nothing(self, synthetic: Photos, effort: Effort) -> None:
        train_finder(self.finder, [synthetic], *effort.of(5000, 256))
        train_segmenter(self.segmenter, [synthetic], *effort.of(10000, 192))
        steps, eyes = effort.of(9000, 56)
        train_encoder(self.encoder, [(synthetic, eyes)], steps)
        train_screener(self.screener, [synthetic], *effort.of(10000, 192))

    def harden(self, sources: list[Photos], effort: Effort) -> None:
        """Comes last, since any other training lets the encoder forget."""
        teacher = deepcopy(self.encoder)
        harden(self.encoder, teacher, sources, *effort.of(16000, 16))
        self.deep.start_from(self.encoder)
        deepen(self.deep, teacher, sources, *effort.of(16000, 32))

    def adapt_segmentation(self, synthetic: Photos, real: Photos, effort: Effort) -> None:
        """Learns the segmenter's own labels of clean images from degraded copies, and that their eyes are bare."""
        train_finder(self.finder, [synthetic, real], *effort.of(1500, 256), rate=1e-3)
        train_segmenter(self.segmenter, [synthetic, real], *effort.of(3000, 192), rate=1e-3)
        train_screener(self.screener, [synthetic, real], *effort.of(3000, 192), rate=1e-3)

    def adapt_encoder(self, synthetic: Photos, real: Photos, effort: Effort) -> None:
        steps, eyes = effort.of(2500, 28)
        train_encoder(self.encoder, [(synthetic, eyes), (real, eyes)], steps, rate=1e-3)

    def save(self, folder: Path, sources: list[Photos]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        torch.save({name: value.cpu() for name, value in self.state_dict().items()}, folder / "weights.pt")
        quantise.save_segmentation(self.finder, self.segmenter, sources, folder)
        quantise.save_screener(self.screener, sources, folder)
        quantise.save_encoder(self.encoder, sources, folder)
        quantise.save_deep_encoder(self.deep, sources, folder)


def go(command: str, *arguments: object) -> bytes:
    """Runs one of the Go commands beside this file, so that training segments and scores as the product does."""
    library = f"-ldflags=-r {HERE.parents[1] / 'lib' / 'limbus'}"
    line = ["go", "run", "-tags", TAGS, library, f"./{command}", *map(str, arguments)]
    return subprocess.run(line, cwd=HERE, check=True, stdout=subprocess.PIPE).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "manifests", nargs="+", type=Path, help="CSV files with path, subject and eye: one for each camera"
    )
    parser.add_argument(
        "--out", type=Path, required=True, help="folder for the models; OUT/work holds labels of your images"
    )
    parser.add_argument("--effort", choices=EFFORTS, default="full" if torch.cuda.is_available() else "cpu")
    parser.add_argument(
        "--from-scratch", action="store_true", help="train on synthetic eyes first, in place of the shipped weights"
    )
    parser.add_argument(
        "--synthetic-only", action="store_true", help="use the manifests only to validate and calibrate"
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.manual_seed(options.seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    out, effort = options.out.resolve(), EFFORTS[options.effort]

    go("eyes", "-out", out / "work/eyes", "-eyes", effort.eyes)
    synthetic = Photos.load([out / "work/eyes"], device)
    networks = Networks().to(device, memory_format=torch.channels_last).eval()
    if options.from_scratch:
        networks.learn_from_nothing(synthetic, effort)
        networks.harden([synthetic], effort)
    else:
        networks.load_state_dict(torch.load(HERE / "weights.pt"))
    networks.save(out, [synthetic])

    cameras = [out / "work" / f"camera{i}" for i in range(len(options.manifests))]
    for manifest, camera in zip(options.manifests, cameras, strict=True):
        go("label", "-models", out, "-out", camera, manifest.resolve())
    if not options.synthetic_only:
        real = Photos.load([camera / "train" for camera in cameras], device)
        networks.adapt_segmentation(synthetic, real, effort)
        networks.adapt_encoder(synthetic, real, effort)
        networks.harden([synthetic, real], effort)
        networks.save(out, [synthetic, real])

    for manifest, camera in zip(options.manifests, cameras, strict=True):
        held_out = Photos.load([camera / "validation"], device)
        log.info("%s: %s", manifest, validate(networks.encoder, held_out, poor=False))
        log.info("%s, degraded: %s", manifest, validate(networks.encoder, held_out, poor=True))
    for folder in (out, out / "float"):
        (folder / "cnn.json").write_bytes(
            go("calibrate", "-models", folder, *(camera / "validation/manifest.csv" for camera in cameras))
        )
    log.info('Done. Set models = "%s" under [recognition].', out)


if __name__ == "__main__":
    main()
