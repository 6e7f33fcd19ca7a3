"""Turns a trained network into a calibrated int8 ONNX file."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from onnxruntime.quantization.shape_inference import quant_pre_process


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: Iterable[torch.Tensor]) -> None:
        self.feeds = ({"input": sample[None].contiguous().numpy()} for sample in samples)

    def get_next(self) -> dict[str, object] | None:
        feed = next(self.feeds, None)
        return None if feed is None else dict(feed)


def export_float(network: torch.nn.Module, sample: torch.Tensor, path: Path, *, any_size: bool = False) -> None:
    """Writes a float model that takes a batch of one input shaped like sample."""
    torch.onnx.export(
        network.eval(),
        (sample[None],),
        str(path),
        input_names=["input"],
        output_names=["output"],
        dynamic_axes={"input": {2: "height", 3: "width"}, "output": {2: "rows", 3: "columns"}} if any_size else None,
        opset_version=17,
        dynamo=False,
    )


def export_int8(
    network: torch.nn.Module,
    samples: torch.Tensor,
    path: Path,
    *,
    any_size: bool = False,
    keep_float: Callable[[str], bool] = lambda _: False,
) -> None:
    """Writes an int8 model with float input and output, its ranges calibrated on samples.

    Weights have a scale for each channel. An activation's range is the mean of its extremes
    over the samples, so that one odd image does not coarsen every other. keep_float picks,
    by name, the nodes to leave unquantised.
    """
    with tempfile.TemporaryDirectory() as folder:
        plain, prepared = Path(folder, "float.onnx"), Path(folder, "prepared.onnx")
        export_float(network, samples[0], plain, any_size=any_size)
        quant_pre_process(str(plain), str(prepared), skip_symbolic_shape=True)
        nodes = onnx.load(prepared).graph.node
        quantization.quantize_static(
            prepared,
            path,
            _Samples(samples),
            quant_format=quantization.QuantFormat.QDQ,
            nodes_to_exclude=[node.name for node in nodes if keep_float(node.name)],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"CalibMovingAverage": True},
        )
    model = onnx.load(path)
    del model.metadata_props[:]
    onnx.save(model, path)
