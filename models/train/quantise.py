"""Exports the three networks as int8, calibrated on the kind of batches that trained them."""

from copy import deepcopy
from pathlib import Path

import strips
import torch
from export import export_float, export_int8
from networks import Encoder, Finder, Segmenter
from photos import Photos
from segmentation import finder_batch, segmenter_batch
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
        return not node.startswith("/body") if isinstance(network, Encoder) else node.startswith("/float_")

    export_int8(network, inputs, folder / name, any_size=any_size, keep_float=keep_float)


def save_segmentation(finder: Finder, segmenter: Segmenter, sources: list[Photos], folder: Path) -> None:
    _save(finder, [finder_batch(photos, SAMPLES)[0] for photos in sources], folder, "finder.onnx")
    _save(segmenter, [segmenter_batch(photos, SAMPLES)[0] for photos in sources], folder, "segmenter.onnx")


def save_encoder(encoder: Encoder, sources: list[Photos], folder: Path) -> None:
    _save(encoder, [strips.varied(photos, photos.pick_eyes(SAMPLES, 1)) for photos in sources], folder, "encoder.onnx")
