"""Time each layer family beside Keras on JAX, each library in its own process, and print one Markdown table.

    python benchmarks/layers.py [family ...]

"Forward" is the layer in training mode. "Backward" also takes the gradients of its mean squared output, for its input
and its weights. Both are compiled, and their inputs are already on the device.
"""

import argparse
import json
import sys

import numpy as np
from compare import print_table, run
from ops import seconds

import clarinet

ROWS, STEPS, IMAGES = ((32, 64), (1024, 1024)), ((8, 32, 32), (32, 256, 256)), ((8, 16, 16, 16), (32, 56, 56, 64))
FRAMES = ((4, 4, 8, 8, 8), (8, 12, 24, 24, 16))
PHOTOS = ((8, 32, 32, 3), (32, 224, 224, 3))

# A layer, from the `layers` module and the width of its input, and a small and a large input shape.
FAMILIES = {
    "Dense": (lambda layers, n: layers.Dense(n, activation="relu"), ROWS),
    "EinsumDense": (lambda layers, n: layers.EinsumDense("btd,dhk->bthk", (None, 4, n // 4)), STEPS),
    "Embedding": (lambda layers, n: layers.Embedding(10_000, 128), ((8, 32), (64, 512))),
    "Conv1D": (lambda layers, n: layers.Conv1D(n, 3, padding="causal"), STEPS),
    "Conv2D": (lambda layers, n: layers.Conv2D(n, 3, padding="same"), IMAGES),
    "Conv3D": (lambda layers, n: layers.Conv3D(n, 3, padding="same"), FRAMES),
    "Conv2DTranspose": (lambda layers, n: layers.Conv2DTranspose(n // 2, 3, strides=2, padding="same"), IMAGES),
    "DepthwiseConv2D": (lambda layers, n: layers.DepthwiseConv2D(3, padding="same"), IMAGES),
    "SeparableConv2D": (lambda layers, n: layers.SeparableConv2D(n, 3, padding="same"), IMAGES),
    "MaxPooling2D": (lambda layers, n: layers.MaxPooling2D(3, 2, padding="same"), IMAGES),
    "AveragePooling2D": (lambda layers, n: layers.AveragePooling2D(2), IMAGES),
    "GlobalAveragePooling2D": (lambda layers, n: layers.GlobalAveragePooling2D(), IMAGES),
    "UpSampling2D": (lambda layers, n: layers.UpSampling2D(interpolation="bilinear"), IMAGES),
    "ZeroPadding2D": (lambda layers, n: layers.ZeroPadding2D(), IMAGES),
    "Permute": (lambda layers, n: layers.Permute((2, 1)), STEPS),
    "Concatenate": (lambda layers, n: layers.Lambda(lambda x: layers.concatenate([x, -x])), IMAGES),
    "BatchNormalization": (lambda layers, n: layers.BatchNormalization(), IMAGES),
    "LayerNormalization": (lambda layers, n: layers.LayerNormalization(), STEPS),
    "GroupNormalization": (lambda layers, n: layers.GroupNormalization(8), IMAGES),
    "Dropout": (lambda layers, n: layers.Dropout(0.2), STEPS),
    "GaussianNoise": (lambda layers, n: layers.GaussianNoise(0.1), STEPS),
    "Activation": (lambda layers, n: layers.Activation("gelu"), STEPS),
    "Softmax": (lambda layers, n: layers.Softmax(), ROWS),
    "SimpleRNN": (lambda layers, n: layers.SimpleRNN(n, return_sequences=True), STEPS),
    "LSTM": (lambda layers, n: layers.LSTM(n, return_sequences=True), STEPS),
    "GRU": (lambda layers, n: layers.GRU(n, return_sequences=True), STEPS),
    "ConvLSTM2D": (lambda layers, n: layers.ConvLSTM2D(n, 3, padding="same"), FRAMES),
    "MultiHeadAttention": (lambda layers, n: layers.MultiHeadAttention(4, n // 4), STEPS),
    "Resizing": (lambda layers, n: layers.Resizing(160, 160), PHOTOS),
    "RandomRotation": (lambda layers, n: layers.RandomRotation(0.1), PHOTOS),
}


def arguments(name, x):
    return (x, x) if name == "MultiHeadAttention" else (x,)


def clarinet_passes(name, make, array):
    layer, x = make(clarinet.layers, array.shape[-1]), clarinet.ops.convert_to_tensor(array)

    def forward(x):
        return layer(*arguments(name, x), training=True)

    def backward(x):
        inputs = [x] * (x.dtype == "float32")
        with clarinet.GradientTape() as tape:
            tape.watch(inputs)
            loss = clarinet.ops.mean(clarinet.ops.square(forward(x)))
        return tape.gradient(loss, inputs + layer.trainable_weights)

    passes = map(clarinet.function, (forward, backward))
    return [
        lambda compiled=compiled: compiled(x) for compiled in passes
    ], lambda result: clarinet.opencl.queue().finish()


def keras_passes(name, make, array):
    sys.modules["tensorflow"] = None  # Keras would import it.
    import jax
    import keras

    layer, x = make(keras.layers, array.shape[-1]), jax.device_put(array)
    layer(*arguments(name, keras.KerasTensor(x.shape, array.dtype.name)))
    weights, state = ([v.value for v in group] for group in (layer.trainable_variables, layer.non_trainable_variables))

    def forward(weights, x, state):
        return layer.stateless_call(weights, state, *arguments(name, x), training=True)

    def loss(weights, x, state):
        y, state = forward(weights, x, state)
        return jax.numpy.mean(y**2), state

    passes = map(jax.jit, (forward, jax.grad(loss, (0, 1) if x.dtype == "float32" else 0, has_aux=True)))
    return [lambda compiled=compiled: compiled(weights, x, state) for compiled in passes], jax.block_until_ready


def measure(library, name):
    """Forward and backward for the small shape, then for the large one."""
    make, shapes = FAMILIES[name]
    generator, times = np.random.default_rng(0), []
    for shape in shapes:
        array = generator.integers(10_000, size=shape, dtype="int32") if name == "Embedding" else None
        array = generator.standard_normal(shape, "float32") if array is None else array
        calls, wait = (clarinet_passes if library == "clarinet" else keras_passes)(name, make, array)
        times += [1e3 * seconds(call, wait) for call in calls]
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="family", help=f"any of {', '.join(FAMILIES)}")
    parser.add_argument("--library", choices=["clarinet", "keras"], help="time this one alone, and print JSON")
    args = parser.parse_args()
    names = args.names or list(FAMILIES)
    if args.library:
        print(json.dumps({name: measure(args.library, name) for name in names}))
        return
    ours, theirs = (run("layers.py", "--library", x, *names, KERAS_BACKEND="jax") for x in ("clarinet", "keras"))
    rows = [
        [name, *(f"{a:.3g} / {b:.3g} (**{b / a:.2f}×**)" for a, b in zip(ours[name], theirs[name], strict=True))]
        for name in names
    ]
    print_table(
        ["ms: Clarinet / Keras", "small, forward", "small, backward", "large, forward", "large, backward"], rows
    )


if __name__ == "__main__":
    main()
