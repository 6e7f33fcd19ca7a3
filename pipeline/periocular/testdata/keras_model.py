"""Writes keras.onnx, a tiny Keras model with random weights, the way an owner would convert their own.

Needs: pip install tensorflow-cpu==2.15.1 tf2onnx==1.16.1 onnx==1.16.2
"""

from pathlib import Path

import tensorflow as tf
import tf2onnx

tf.keras.utils.set_random_seed(1)
model = tf.keras.Sequential(
    [
        tf.keras.Input((48, 48, 3)),
        tf.keras.layers.Rescaling(2, offset=-1),
        tf.keras.layers.Conv2D(12, 3, strides=2, padding="same", activation="relu"),
        tf.keras.layers.AveragePooling2D(),
    ]
)
tf2onnx.convert.from_keras(model, opset=17, output_path=str(Path(__file__).with_name("keras.onnx")))

# What Keras makes of a ramp, for the test to compare with.
ramp = tf.tile(tf.reshape(tf.range(48 * 48.0) % 256 / 255, (1, 48, 48, 1)), (1, 1, 1, 3))
print("sum of the output for the ramp:", float(tf.reduce_sum(model(ramp))))
