"""Run with: python -m unittest discover -s models/train -p test_layers.py"""

import tempfile
import unittest
from pathlib import Path

import layers
import numpy as np
import onnxruntime
import torch

SIDE = 64
# Each network's number of layers, and one of them by number and name.
EXPECTED = {
    "alexnet": (19, 10, "features.8"),
    "googlenet": (196, 5, "maxpool1"),
    "resnet50": (175, 73, "layer2.3.conv2"),
    "resnet101": (345, 170, "layer3.8.add"),
    "vgg16": (37, 27, "features.25"),
    "vgg-face": (37, 25, "features.23"),
}


def run(model, image):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"input": image.numpy()})


class LayersTest(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        self.enterContext(torch.no_grad())
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory()), "weights.pth")

    def test_each_network_computes_what_pytorch_does(self):
        image = torch.rand(1, 1, SIDE, SIDE)
        for name, (count, number, label) in EXPECTED.items():
            with self.subTest(name):
                network = layers.NETWORKS[name]().eval()
                scores = layers.Grey(name, network)(image).numpy()
                model = layers.export(name, network, SIDE)
                outputs = run(model, image)
                self.assertEqual((len(outputs), model.graph.output[number - 1].name), (count, label))
                np.testing.assert_allclose(outputs[-1], scores, atol=1e-3 * abs(scores).max())
                self.assertLess(outputs[1].min(), 0, "a rectifier has overwritten the first convolution")
                (alone,) = run(layers.cut(model, str(number)), image)
                np.testing.assert_allclose(alone, outputs[number - 1], atol=1e-3 * abs(alone).max())

    def test_weights_under_other_names(self):
        def make():
            return torch.nn.Sequential(*(torch.nn.Linear(4, 4) for _ in range(3)))

        source, target = make(), make()
        torch.save({"fc" + name: tensor for name, tensor in reversed(source.state_dict().items())}, self.file)
        layers.load(target, self.file)
        torch.testing.assert_close(target.state_dict(), source.state_dict())
        for other in (make()[:2], make().append(torch.nn.Linear(4, 4))):
            with self.assertRaisesRegex(SystemExit, "not this network's"):
                layers.load(other, self.file)
