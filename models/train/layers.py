"""Exports one of the periocular paper's six networks as a float ONNX model with every layer as an output.

Usage: python models/train/layers.py resnet50 resnet50.onnx --hub timm/resnet50.tv_in1k

The model takes one grey image with values from 0 to 1. Layer 1 is that image, as in the paper's numbering.
"""

import argparse
import io
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx.utils import Extractor
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision import models

NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "alexnet": models.alexnet,
    "googlenet": partial(models.googlenet, aux_logits=False, init_weights=False),
    "resnet50": models.resnet50,
    "resnet101": models.resnet101,
    "vgg16": partial(models.vgg16, init_weights=False),
    "vgg-face": partial(models.vgg16, init_weights=False, num_classes=2622),
}
# The mean and deviation of each colour that a network's usual weights expect, on a scale from 0 to 1.
IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
COLOURS = {"googlenet": ((0.5,) * 3, (0.5,) * 3), "vgg-face": ((0.507, 0.411, 0.367), (1 / 255,) * 3)}
LAYERS = {"Conv", "BatchNormalization", "Relu", "Add", "Concat", "MaxPool", "GlobalAveragePool", "Gemm"}


class Stretch(nn.Module):
    """Adaptive average pooling between any two sizes, which ONNX lacks. It lets dense layers take a small image."""

    def __init__(self, source: int, target: int) -> None:
        super().__init__()
        self.shares = nn.functional.adaptive_avg_pool1d(torch.eye(source), target)

    def forward(self, features: Tensor) -> Tensor:
        return self.shares.T @ features @ self.shares


class Grey(nn.Module):
    """Feeds a grey image to a colour network."""

    def __init__(self, name: str, network: nn.Module) -> None:
        super().__init__()
        self.net = network
        self.mean, self.deviation = torch.tensor(COLOURS.get(name, IMAGENET))[:, :, None, None]

    def forward(self, image: Tensor) -> Tensor:
        scores: Tensor = self.net((image - self.mean) / self.deviation)
        return scores


def load(network: nn.Module, path: Path) -> None:
    """Pairs tensors by name, and the rest by kind and size in the order of their names, as VGG's copies need."""
    given = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    unused = re.compile(r"^aux\d\.|num_batches_tracked$")
    wanted = {name: tensor for name, tensor in network.state_dict().items() if not unused.search(name)}
    spare = sorted(name for name in given if name not in wanted and not unused.search(name))
    for name, tensor in wanted.items():
        kind = name[name.rindex(".") :]
        candidates = [name] if name in given else [other for other in spare if other.endswith(kind)]
        source = next((other for other in candidates if given[other].numel() == tensor.numel()), None)
        if source is None:
            raise SystemExit(f"{path} is not this network's: nothing in it fits {name}")
        spare = [other for other in spare if other != source]
        tensor.copy_(given[source].reshape(tensor.shape))
    if spare:
        raise SystemExit(f"{path} is not this network's: {spare[0]} has no place in it")


def export(name: str, network: nn.Module, side: int) -> onnx.ModelProto:
    if isinstance(network, models.VGG | models.AlexNet):
        source = network.features(torch.zeros(1, 3, side, side)).shape[-1]
        network.avgpool = Stretch(source, network.avgpool.output_size[0])
    file = io.BytesIO()
    torch.onnx.export(
        Grey(name, network).eval(),
        (torch.zeros(1, 1, side, side),),
        file,
        input_names=["input"],
        opset_version=17,
        do_constant_folding=False,  # It would merge each convolution with its normalisation.
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    layers = {"image": "input"} | {label(node): node.output[0] for node in model.graph.node if node.op_type in LAYERS}
    del model.graph.output[:]
    for layer, value in layers.items():
        model.graph.node.append(onnx.helper.make_node("Identity", [value], [layer]))
        model.graph.output.append(onnx.helper.make_tensor_value_info(layer, onnx.TensorProto.FLOAT, None))
    return model


def label(node: onnx.NodeProto) -> str:
    """Turns /net/layer2/layer2.3/conv2/Conv into layer2.3.conv2, and /net/layer2/layer2.3/Add into layer2.3.add."""
    *scopes, operation = node.name.split("/")[2:]
    path = [scope for scope, inner in zip(scopes, [*scopes[1:], ""], strict=True) if not inner.startswith(scope + ".")]
    is_function = node.op_type in ("Add", "Concat") or (node.op_type == "Relu" and "branch" in node.name)
    return ".".join([*path, operation.lower()] if is_function else path)


def cut(model: onnx.ModelProto, layer: str) -> onnx.ModelProto:
    """Keeps one layer, given by number or name, and only what leads to it."""
    names = {str(number): output.name for number, output in enumerate(model.graph.output, 1)}
    if layer not in names and layer not in names.values():
        raise SystemExit(f"no layer {layer}; there are " + ", ".join(f"{n} {name}" for n, name in names.items()))
    return Extractor(model).extract_model(["input"], [names.get(layer, layer)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("network", choices=NETWORKS)
    parser.add_argument("out", type=Path, help="the ONNX file to write")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--hub", metavar="NAME", help="a Hugging Face model that has a model.safetensors")
    source.add_argument("--weights", type=Path, metavar="FILE", help="a .safetensors file, or a PyTorch state dict")
    source.add_argument("--random", action="store_true", help="untrained weights, to try the export")
    parser.add_argument("--side", type=int, default=224, help="of the input, from 64 to 1024 (default 224)")
    parser.add_argument("--layer", help="keep only this layer, by number or name, so that later ones cost no time")
    args = parser.parse_args()
    if not 64 <= args.side <= 1024:
        parser.error("--side must be from 64 to 1024")
    if args.weights and (not args.weights.is_file() or args.weights.resolve() == args.out.resolve()):
        parser.error(f"--weights must be a file, and not the output: {args.weights}")

    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    weights = Path(hf_hub_download(args.hub, "model.safetensors")) if args.hub else args.weights
    network = NETWORKS[args.network]().eval()
    if weights:
        load(network, weights)
    model = export(args.network, network, args.side)
    if args.layer:
        model = cut(model, args.layer)
    onnx.save(model, args.out)
    print(f"{args.out}: {len(model.graph.output)} layers, the last {model.graph.output[-1].name}")


if __name__ == "__main__":
    main()
