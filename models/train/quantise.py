"""Exports the networks as int8, calibrated on the kind of batches that trained them."""

import re
from copy import deepcopy
from pathlib import Path

import deepening
import screening
import segmentation
import strips
import torch
from deep import DeepEncoder
from export import export_float, export_int8
from networks import Encoder, Finder, Screener, Segmenter
from patterns import Pattern, Stock
from photos import Photos
from torch import Tensor, nn

SAMPLES = 48  # from each source


def _save(network: nn.Module, samples: list[Tensor], folder: Path, name: str) -> None:
    """Writes NAME.onnx, and float/NAME.onnx to measure it against."""
    network, inputs = deepcopy(network).cpu(), torch.cat(samples).cpu()
    inputs = inputs[torch.randperm(len(inputs))]
    any_size = isinstance(network, Finder)
    (folder / "float").mkdir(parents=True, exist_ok=True)
    export_float(network, inputs[0], folder / "float" / name, any_size=any_size)

    def keep_float(node: str) -> bool:
        if isinstance(network, DeepEncoder):
            return "/float_" in node or not re.search("/(Conv|Add|Relu|Resize)", node)
        return "/body" not in node if isinstance(network, Encoder | Screener) else node.startswith("/float_")

    export_int8(network, inputs, folder / name, any_size=any_size, keep_float=keep_float)


def save_segmentation(finder: Finder, segmenter: Segmenter, sources: list[Photos], folder: Path) -> None:
    _save(finder, [segmentation.finder_batch(photos, SAMPLES)[0] for photos in sources], folder, "finder.onnx")
    stock = Stock(segmentation.ODDS, Segmenter.RADIUS, sources[0].pixels.device)
    squares = [segmentation.segmenter_batch(photos, SAMPLES, stock)[0] for photos in sources]
    _save(segmenter, squares, folder, "segmenter.onnx")


def save_encoder(encoder: Encoder, sources: list[Photos], folder: Path) -> None:
    _save(encoder, [strips.varied(photos, photos.pick_eyes(SAMPLES, 1)) for photos in sources], folder, "encoder.onnx")


def save_deep_encoder(encoder: DeepEncoder, sources: list[Photos], folder: Path) -> None:
    def covered(photos: Photos) -> Tensor:
        groups = photos.pick_eyes(2, 1)
        return strips.marked(photos, groups, [Pattern.draw(deepening.ODDS, groups.device)], deepening.POOR)[0]

    _save(encoder, [covered(photos) for photos in sources * (SAMPLES // 2)], folder, "deep-encoder.onnx")


def save_screener(screener: Screener, sources: list[Photos], folder: Path) -> None:
    stock = Stock(screening.ODDS, Screener.RADIUS, sources[0].pixels.device)
    _save(
        screener, [screening.screener_batch(photos, SAMPLES, stock)[0] for photos in sources], folder, "screener.onnx"
    )
