"""A use of every layer. `make` takes a library's `layers` module, so the same row builds ours and Keras's."""

from dataclasses import dataclass, field

import numpy as np
import optree

import clarinet
from tests.checks import normal

ROWS = normal(4, 6)
STEPS, OTHER_STEPS = normal(3, 5, 4), normal(3, 5, 4, seed=1)
MEMORY = normal(3, 7, 6)
IMAGES = normal(2, 7, 6, 4)
VOLUMES = normal(2, 5, 4, 5, 2)
PIXELS = np.random.default_rng(0).uniform(0, 255, (2, 7, 6, 3)).astype("float32")
TOKENS = np.array([[1, 4, 0, 0], [2, 2, 3, 0]], "int32")
MASK = np.arange(5) < np.array([[5], [2], [3]])
OTHER_MASK = np.arange(5) < np.array([[3], [4], [1]])
MEMORY_MASK = np.arange(7) < np.array([[7], [2], [4]])
FIRST = {"data_format": "channels_first"}


@dataclass
class Masked:
    """An input that carries a mask."""

    values: np.ndarray
    mask: np.ndarray


@dataclass
class Case:
    name: str
    args: tuple
    kwargs: dict
    inputs: tuple = ()
    options: dict = field(default_factory=dict)

    def on(self, *inputs, **options):
        return Case(self.name, self.args, self.kwargs, inputs, options)

    def make(self, layers):
        args = [x.make(layers) if isinstance(x, Case) else x for x in self.args]
        return getattr(layers, self.name)(*args, **self.kwargs)


def layer(name, *args, **kwargs):
    return Case(name, args, kwargs)


def halved(x, offset):
    return x / 2 + offset


BOTH_MASKED = [Masked(STEPS, MASK), Masked(OTHER_STEPS, OTHER_MASK)]

CASES = [
    layer("Dense", 3, "relu", kernel_regularizer="l2", activity_regularizer="l1").on(ROWS),
    layer("Dense", 3, use_bias=False, kernel_constraint="max_norm").on(Masked(STEPS, MASK)),
    layer("EinsumDense", "abc,cde->abde", (None, 2, 3), "tanh", "de").on(STEPS),
    layer("EinsumDense", "...c,cd->...d", 3, bias_axes="d").on(IMAGES),
    layer("EinsumDense", "ab...,bc->ac...", 3, bias_axes="c").on(IMAGES),
    layer("Embedding", 5, 3, mask_zero=True).on(TOKENS),
    layer("Embedding", 5, 3).on(-TOKENS),
    # Convolutions
    layer("Conv1D", 3, 2, padding="causal", dilation_rate=2).on(STEPS),
    layer("Conv1D", 3, 2, 2, "same", **FIRST).on(STEPS),
    layer("Conv2D", 6, (3, 2), 2, "same", groups=2, activation="gelu").on(IMAGES),
    layer("Conv2D", 3, 2, dilation_rate=(2, 1), use_bias=False, **FIRST).on(IMAGES),
    layer("Conv3D", 3, 2, (1, 2, 2)).on(VOLUMES),
    layer("Conv1DTranspose", 3, 3, 2, "same").on(STEPS),
    layer("Conv2DTranspose", 3, 3, 2, output_padding=1, **FIRST).on(IMAGES),
    layer("Conv3DTranspose", 2, 2, 2).on(VOLUMES),
    layer("DepthwiseConv1D", 2, depth_multiplier=2).on(STEPS),
    layer("DepthwiseConv2D", 3, 2, "same", **FIRST).on(IMAGES),
    layer("SeparableConv1D", 3, 2, depth_multiplier=2).on(STEPS),
    layer("SeparableConv2D", 3, 3, 2, "same", pointwise_regularizer="l1").on(IMAGES),
    # Pooling
    layer("MaxPooling1D").on(STEPS),
    layer("MaxPooling2D", 3, 2, "same").on(IMAGES),
    layer("MaxPooling3D", **FIRST).on(VOLUMES),
    layer("AveragePooling1D", 2, 1, **FIRST).on(STEPS),
    layer("AveragePooling2D", 3, 2, "same").on(IMAGES),
    layer("AveragePooling3D", 2).on(VOLUMES),
    layer("GlobalMaxPooling1D", keepdims=True).on(STEPS),
    layer("GlobalMaxPooling2D", **FIRST).on(IMAGES),
    layer("GlobalMaxPooling3D").on(VOLUMES),
    layer("GlobalAveragePooling1D").on(Masked(STEPS, MASK)),
    layer("GlobalAveragePooling2D", keepdims=True).on(IMAGES),
    layer("GlobalAveragePooling3D", **FIRST).on(VOLUMES),
    layer("AdaptiveMaxPooling1D", 2).on(STEPS),
    layer("AdaptiveMaxPooling2D", (3, 2), **FIRST).on(IMAGES),
    layer("AdaptiveMaxPooling3D", 2).on(VOLUMES),
    layer("AdaptiveAveragePooling1D", 3).on(STEPS),
    layer("AdaptiveAveragePooling2D", 4).on(IMAGES),
    layer("AdaptiveAveragePooling3D", 1).on(VOLUMES),
    # Normalization
    layer("BatchNormalization").on(IMAGES, training=True),
    layer("BatchNormalization", 1, 0.9, center=False).on(IMAGES),
    layer("BatchNormalization", scale=False).on(Masked(STEPS, MASK), training=True),
    layer("BatchNormalization", trainable=False).on(ROWS, training=True),
    layer("LayerNormalization").on(Masked(STEPS, MASK)),
    layer("LayerNormalization", [1, 3], center=False).on(IMAGES),
    layer("GroupNormalization", 2).on(IMAGES),
    layer("GroupNormalization", 3, axis=1).on(normal(2, 6, 5)),
    layer("RMSNormalization").on(STEPS),
    layer("UnitNormalization", [1, 2]).on(STEPS),
    layer("SpectralNormalization", layer("Conv1D", 3, 2), 2).on(STEPS),
    # Noise, in inference
    layer("Dropout", 0.5, (None, 1, 4), seed=1).on(Masked(STEPS, MASK)),
    layer("AlphaDropout", 0.5).on(ROWS),
    layer("SpatialDropout1D", 0.5).on(STEPS),
    layer("SpatialDropout2D", 0.5, **FIRST).on(IMAGES),
    layer("SpatialDropout3D", 0.5).on(VOLUMES),
    layer("GaussianDropout", 0.5).on(ROWS),
    layer("GaussianNoise", 0.5).on(ROWS),
    layer("ActivityRegularization", 0.1, 0.2).on(ROWS),
    # Activations
    layer("Activation", "softmax").on(ROWS),
    layer("ReLU", 1.0, 0.1, 0.2).on(ROWS),
    layer("LeakyReLU").on(ROWS),
    layer("ELU", 0.5).on(ROWS),
    layer("PReLU", shared_axes=[1, 2]).on(IMAGES),
    layer("Softmax", [1, 2]).on(STEPS),
    layer("Softmax").on(ROWS, mask=normal(4, 6, seed=1) > 0),
    # Reshaping
    layer("Flatten", **FIRST).on(IMAGES),
    layer("Reshape", (2, -1)).on(STEPS),
    layer("Permute", (3, 1, 2)).on(IMAGES),
    layer("RepeatVector", 3).on(ROWS),
    layer("ZeroPadding1D", (1, 2)).on(STEPS),
    layer("ZeroPadding2D", ((0, 1), 2), **FIRST).on(IMAGES),
    layer("ZeroPadding3D").on(VOLUMES),
    layer("Cropping1D").on(STEPS),
    layer("Cropping2D", (2, (1, 0))).on(IMAGES),
    layer("Cropping3D", (1, 1, 0), **FIRST).on(VOLUMES),
    layer("UpSampling1D", 3).on(STEPS),
    layer("UpSampling2D", (2, 3), **FIRST).on(IMAGES),
    layer("UpSampling2D", interpolation="bilinear").on(IMAGES),
    layer("UpSampling3D").on(VOLUMES),
    # Merging
    layer("Add").on([STEPS, OTHER_STEPS, normal(3, 4)]),
    layer("Add").on(BOTH_MASKED),
    layer("Subtract").on([Masked(STEPS, MASK), OTHER_STEPS]),
    layer("Multiply").on(BOTH_MASKED),
    layer("Average").on(BOTH_MASKED),
    layer("Maximum").on(BOTH_MASKED),
    layer("Minimum").on([Masked(STEPS, MASK), OTHER_STEPS]),
    layer("Concatenate").on(BOTH_MASKED),
    layer("Concatenate", 1).on([Masked(STEPS, MASK), normal(3, 2, 4)]),
    layer("Dot", 1, normalize=True).on([ROWS, normal(4, 6, seed=1)]),
    layer("Dot", (1, 2)).on([STEPS, normal(3, 2, 5)]),
    # Attention
    layer("Attention", True).on([Masked(STEPS, MASK), Masked(OTHER_STEPS, OTHER_MASK)], use_causal_mask=True),
    layer("Attention", True, "concat").on([STEPS, MEMORY, normal(3, 7, 4)], return_attention_scores=True),
    layer("AdditiveAttention").on([STEPS, OTHER_STEPS]),
    layer("MultiHeadAttention", 2, 3).on(STEPS, OTHER_STEPS, use_causal_mask=True),
    layer("MultiHeadAttention", 2, 3, output_shape=(2, 3)).on(STEPS, Masked(MEMORY, MEMORY_MASK)),
    layer("MultiHeadAttention", 2, 3, 5, use_gate=True, activity_regularizer="l2").on(
        Masked(STEPS, MASK), MEMORY, attention_mask=normal(3, 5, 7) > -1, return_attention_scores=True
    ),
    layer("MultiHeadAttention", 2, 3, attention_axes=2).on(IMAGES, IMAGES, return_attention_scores=True),
    layer("MultiHeadAttention", 2, 3, use_bias=False).on(IMAGES, normal(2, 3, 2, 5)),
    layer("GroupQueryAttention", 3, 4, 2, sliding_window=2).on(STEPS, OTHER_STEPS, use_causal_mask=True),
    # Plumbing
    layer("Identity").on(Masked(STEPS, MASK)),
    layer("Masking").on(STEPS * MASK[..., None]),
    layer("Lambda", halved, arguments={"offset": 3}).on(ROWS),
    layer("TimeDistributed", layer("Conv1D", 3, 2)).on(IMAGES),
    # Preprocessing
    layer("Rescaling", [1.0, 0.5, 2.0], -1).on(PIXELS.astype("uint8")),
    layer("Normalization").on(STEPS),
    layer("Normalization", 1, [1, 2, 3, 4, 5], [5, 4, 3, 2, 1], invert=True).on(STEPS),
    layer("Discretization", [-1.0, 0.0, 0.5]).on(ROWS),
    layer("Discretization", [-1.0, 0.0, 0.5], output_mode="count").on(ROWS),
    layer("CategoryEncoding", 5).on(TOKENS),
    layer("CategoryEncoding", 5, "one_hot").on(TOKENS[:, :1]),
    layer("Resizing", 4, 9).on(PIXELS),
    layer("Resizing", 4, 6, crop_to_aspect_ratio=True).on(PIXELS),
    layer("CenterCrop", 4, 3, **FIRST).on(IMAGES),
    layer("CenterCrop", 8, 4).on(PIXELS),
    layer("AutoContrast").on(PIXELS),
    # Augmentation, from ranges that leave no choice
    layer("RandomRotation", (0.1, 0.1)).on(PIXELS, training=True),
    layer("RandomTranslation", (0.2, 0.2), (-0.3, -0.3), "constant").on(PIXELS, training=True),
    layer("RandomZoom", (0.2, 0.2), (-0.3, -0.3), **FIRST).on(IMAGES, training=True),
    layer("RandomShear").on(PIXELS, training=True),
    layer("RandomCrop", 7, 6, seed=1).on(PIXELS, training=True),
    layer("RandomFlip").on(PIXELS, training=False),
    layer("RandomBrightness", (0.2, 0.2)).on(PIXELS, training=True),
    layer("RandomContrast", 0.0).on(PIXELS, training=True),
    layer("RandomGrayscale", 1.0).on(PIXELS, training=True),
    layer("RandomInvert", (1.0, 1.0)).on(PIXELS, training=True),
    layer("RandomHue", (1.0, 1.0)).on(PIXELS, training=True),
]


def arrays(case):
    """The case's inputs without their masks, as a flat list."""
    return [x.values if isinstance(x, Masked) else x for x in optree.tree_leaves(case.inputs)]


def arguments(case, tensors, attach):
    """The case's inputs with `tensors` for their arrays. `attach(tensor, mask)` puts a mask on."""
    leaves, structure = optree.tree_flatten(case.inputs)
    for leaf, tensor in zip(leaves, tensors, strict=True):
        if isinstance(leaf, Masked):
            attach(tensor, leaf.mask)
    return structure.unflatten(tensors)


def probe(y):
    """Weighs the elements of an output unevenly, so that a normalised one has a gradient."""
    return normal(*y.shape, seed=7)


def run(case, layer):
    """Our layer's outputs, mask, penalty, and gradients for its trainable weights and float inputs."""
    tensors = [clarinet.ops.convert_to_tensor(x) for x in arrays(case)]
    floats = [x for x in tensors if x.dtype == "float32"]
    inputs = arguments(case, tensors, lambda x, mask: setattr(x, "mask", clarinet.ops.convert_to_tensor(mask)))
    with clarinet.GradientTape() as tape:
        tape.watch(floats)
        outputs = optree.tree_leaves(layer(*inputs, **case.options))
        penalty = sum(layer.losses, clarinet.ops.zeros(()))
        loss = penalty + sum(clarinet.ops.sum(y * probe(y)) for y in outputs)
    sources = [*layer.trainable_weights, *floats]
    gradients = [
        clarinet.ops.zeros_like(x) if gradient is None else gradient
        for x, gradient in zip(sources, tape.gradient(loss, sources), strict=True)
    ]
    return outputs, outputs[0].mask, penalty, gradients
