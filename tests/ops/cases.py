"""Calls of ops, from which the tests of values, gradients, kernels and symbolic shapes are all made."""

import numpy as np
import optree

from clarinet import ops
from tests.checks import normal


class Case:
    """One call. The arrays among its arguments are its inputs, and everything else is fixed."""

    def __init__(self, name, *args, **kwargs):
        self.name = name
        self.leaves, self.structure = optree.tree_flatten((args, kwargs))
        self.inputs = [x for x in self.leaves if isinstance(x, np.ndarray)]

    def call(self, module, inputs):
        given = iter(inputs)
        args, kwargs = self.structure.unflatten([next(given) if isinstance(x, np.ndarray) else x for x in self.leaves])
        function = module
        for part in self.name.split("."):
            function = getattr(function, part)
        return function(*args, **kwargs)

    def __call__(self, *inputs):
        return self.call(ops, inputs)

    def __repr__(self):
        return self.name


def each(names, *args, **kwargs):
    return [Case(name, *args, **kwargs) for name in names.split()]


def ints(*values):
    return np.array(values, "int32")


X, Y, ROW, MATRIX, SQUARE = normal(2, 3, 4), normal(2, 3, 4, seed=1), normal(4), normal(3, 4), normal(3, 3)
POSITIVE, UNIT = abs(X) + 1.1, np.tanh(X) * 0.9
AWKWARD = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 0.5, -0.5, 1, -1, 2.5, -3.5, 1e4, -1e4, 1e-20], "float32")
HOLES = np.array([[1, np.nan, -3, 2], [np.nan] * 4, [-5, -1, -2, -7], [4, np.nan, np.nan, 0.5]], "float32")
INTS, DIVISORS = ints([7, -7, 0, 12], [-9, 25, 35, -15]), ints(2, -3, 5, -4)
BOOLS, BYTES = X > 0, np.array([[200, 100, 0], [255, 255, 3]], "uint8")
LINE, IMAGES, VOLUME = normal(2, 9, 3), normal(2, 7, 6, 4), normal(1, 4, 5, 4, 2)
COLOURS, CHANCES = np.tanh(abs(normal(2, 5, 6, 3))), np.exp(MATRIX) / np.exp(MATRIX).sum(-1, keepdims=True)

UNARY = """absolute negative sign square reciprocal floor ceil trunc round fabs cbrt exp exp2 expm1 sin cos tan arctan
    sinh cosh tanh arcsinh sinc deg2rad rad2deg nan_to_num isnan isinf isposinf isneginf isfinite signbit logical_not"""
BINARY = """add subtract multiply divide maximum minimum fmax fmin arctan2 hypot logaddexp logaddexp2 copysign heaviside
    equal not_equal less less_equal greater greater_equal isclose logical_and logical_or logical_xor"""
REDUCTIONS = "sum prod mean var std max min ptp any all median"
ACTIVATIONS = """relu relu6 leaky_relu elu celu selu gelu sigmoid softplus log_sigmoid silu softsign hard_sigmoid
    hard_silu hard_tanh tanh_shrink hard_shrink soft_shrink squareplus sparse_plus sparse_sigmoid glu sparsemax"""

# Calls that NumPy's function of the same name answers, by family.
AS_NUMPY = {
    "elementwise": [
        *each(UNARY, X),
        *each("sqrt log log1p log2 log10 arccosh", POSITIVE),
        *each("arcsin arccos arctanh", UNIT),
        *each(BINARY + " mod fmod floor_divide", X, ROW),
        *each("power float_power", POSITIVE, ROW),
        Case("round", X, 1),
        Case("ldexp", X, DIVISORS),
        Case("clip", X, -0.5, abs(ROW)),
        Case("clip", X, None, 0.5),
        Case("where", BOOLS, X, 2),
        Case("select", [BOOLS, Y > 0], [X, ROW], -1),
        Case("allclose", X, X),
    ],
    "integers": [
        *each("add subtract multiply divide mod fmod floor_divide maximum gcd lcm", INTS, DIVISORS),
        *each("bitwise_and bitwise_or bitwise_xor left_shift right_shift power", INTS, abs(DIVISORS)),
        *each("bitwise_invert absolute sign trunc sum mean cumsum argmin nanmax nanargmin sort", INTS),
        *each("sum mean max argmin", BYTES, 1),
        *each("sum max argmax argmin cumsum count_nonzero", BOOLS, -1),
        Case("round", INTS, -1),
        Case("diff", BOOLS),
        Case("matmul", INTS, DIVISORS),
        Case("isin", INTS, ints(0, 7, 25)),
        Case("unravel_index", ints(0, 7, 23), (2, 3, 4)),
        Case("bincount", ints(0, 3, 3, 1), minlength=6),
        Case("bincount", ints(0, 3, 3, 1), ROW, minlength=4),
    ],
    "reductions": [
        *each(REDUCTIONS, X),
        *each(REDUCTIONS, X, (0, -1), keepdims=True),
        *each("argmax argmin cumsum cumprod sort argsort average", X, axis=1),
        *each("argmax argmin", X, keepdims=True),
        *each("nansum nanprod nanmean nanvar nanstd nanmax nanmin nanmedian nancumsum nancumprod", X, 0),
        Case("max", X, 1, initial=0.5),
        Case("average", X, (2, 1), weights=abs(MATRIX.T)),
        *[
            Case("quantile", X, [0.3, 1], (0, 2), method=m)
            for m in ("linear", "lower", "higher", "midpoint", "nearest")
        ],
        *each("percentile nanpercentile", X, 40, 1, keepdims=True),
        *each("cov corrcoef", MATRIX),
        Case("diff", X, 2, 1),
        Case("trapezoid", X, ROW),
        Case("histogram", X, 5, (-1, 1)),
        Case("searchsorted", np.sort(ROW), X),
        Case("searchsorted", ints(1, 2, 2, 2, 5), ints(0, 2, 5, 6), side="right"),
        Case("digitize", X, np.sort(ROW)),
    ],
    "shapes": [
        *each("ravel transpose flip fliplr flipud rot90 copy zeros_like ones_like tril triu size", X),
        Case("full_like", X, 3),
        Case("reshape", X, (4, -1)),
        Case("expand_dims", X, (0, -1)),
        Case("squeeze", X[:1, :, :1]),
        Case("transpose", X, (1, -1, 0)),
        Case("swapaxes", X, 0, -1),
        Case("moveaxis", X, (0, 1), (-1, 0)),
        Case("broadcast_to", ROW, (2, 3, 4)),
        Case("tile", MATRIX, (2, 1, 3)),
        Case("repeat", X, 2, 1),
        Case("repeat", MATRIX, [2, 0, 1], 0),
        Case("roll", X, 5),
        Case("roll", X, (1, -2), (0, 2)),
        Case("rot90", X, -1, (2, 1)),
        Case("pad", MATRIX, ((1, 0), (2, 3)), constant_values=7),
        *[Case("pad", MATRIX, ((1, 0), (2, 6)), mode) for mode in ("reflect", "symmetric", "edge", "wrap")],
        *each("concatenate stack", [X, Y], axis=-2),
        *each("hstack vstack dstack column_stack", [ROW, ROW * 2]),
        Case("append", X, ROW),
        Case("split", X, [1, 3], -1),
        Case("array_split", X, 3, 2),
        *each("vsplit hsplit dsplit", X, [1]),
        Case("unstack", X, axis=1),
        Case("meshgrid", ROW, normal(3), normal(2)),
        Case("take", X, ints([0, -1], [2, 2]), 1),
        Case("take", X, ints(23, 0)),
        Case("take_along_axis", X, ints([[0, -1, 1, 1]]), 1),
        *each("diagonal trace", X, -1, 2, 1),
        *each("diag diagflat", ROW, -1),
        Case("diag", MATRIX, 2),
        Case("vander", ROW, 3),
        Case("linspace", ROW, 3, 5, axis=-1),
        Case("logspace", ROW, 1, 4, endpoint=False, base=2),
        Case("geomspace", -abs(ROW), -8, 4),
    ],
    "products": [
        *each("matmul dot", X, MATRIX.T),
        *each("matmul dot inner vdot outer", ROW, ROW * 2),
        Case("matmul", X[:, None], normal(5, 4, 2)),
        Case("matmul", normal(3), X),
        Case("dot", MATRIX, normal(2, 4, 5)),
        Case("tensordot", X, MATRIX),
        Case("tensordot", X, Y, ((2, 0), (2, 0))),
        Case("kron", MATRIX, X),
        Case("cross", SQUARE, normal(3)),
        Case("cross", X, Y, axis=1),
        *[
            Case("correlate", normal(m), normal(n), mode)
            for mode in ("valid", "same", "full")
            for m, n in ((7, 4), (4, 7))
        ],
        *[
            Case("einsum", text, X, Y)
            for text in ("abc,adc->abd", "abc,abc", "...c,...c->...", "abc,dec->ea", "abc,abd->dcab")
        ],
        Case("einsum", "ii->i", SQUARE),
        Case("einsum", "ba", MATRIX),
        Case("einsum", "...j,...j", X[:, :1], MATRIX),
        Case("einsum", "ij,kj,kl->li", MATRIX, MATRIX * 2, SQUARE),
        *[Case("linalg.norm", X, order, -1) for order in (None, 0, 1, 3, np.inf, -np.inf)],
        *[Case("linalg.norm", X, order, (2, 0)) for order in ("fro", 1, -1, np.inf)],
        *[Case("linalg.matrix_power", SQUARE, n) for n in (0, 5)],
    ],
}

# The same for values at which functions jump or overflow, and for tensors with no elements or no axes.
EDGES = {
    "awkward": [
        *each(UNARY.replace("sinc ", "") + " sqrt log log1p arctanh sort argsort argmax", AWKWARD),
        *each(BINARY + " power", AWKWARD[:, None], AWKWARD),
        *each("sum max min argmax argmin median cumprod nansum nanmean nanvar nanmax nanmedian", HOLES, 1),
        Case("clip", AWKWARD, -1, 1),
        *[Case("searchsorted", np.sort(AWKWARD), AWKWARD, side) for side in ("left", "right")],
    ],
    "empty": [
        *each("exp sum prod mean any all cumsum cumprod sort transpose ravel", normal(0, 3)),
        *each("exp sum mean var max argmax transpose squeeze", np.array(1.5, "float32")),
        Case("matmul", normal(2, 0), normal(0, 3)),
        Case("concatenate", [normal(0, 4), MATRIX]),
        Case("take", MATRIX, ints(), 1),
        Case("pad", normal(0, 3), 1),
        Case("max", normal(0, 3), 0, initial=2),
    ],
}

TRANSFORMS = np.array(
    [[0.9, 0.23, -1.305, -0.31, 1.1, 0.625, 0, 0], [1.7, 0, -4.135, 0.1, -1.21, 3.375, 0, 0]], "float32"
)
POINTS, HEADS = ints([1, 2], [0, -1], [1, 2]), (normal(2, 3, 4, 5), normal(2, 6, 2, 5), normal(2, 6, 2, 5, seed=1))

# Calls that only Keras answers.
AS_KERAS = {
    "activations": [
        *each(ACTIVATIONS + " softmax log_softmax logsumexp erf erfc", X * 3),
        *each("softmax log_softmax logsumexp sparsemax", X, axis=1),
        Case("gelu", X, approximate=False),
        Case("celu", X, 2.0),
        Case("threshold", X, 0.3, -2.0),
        Case("rsqrt", POSITIVE),
        Case("erfinv", UNIT),
        Case("divide_no_nan", X, ints(0, 2, 0, -1)),
    ],
    "classes": [
        Case("one_hot", ints([0, 3], [-1, 2]), 4, axis=1),
        Case("multi_hot", ints([0, 3], [2, 2]), 4),
        Case("binary_crossentropy", abs(UNIT), Y * 3, from_logits=True),
        Case("binary_crossentropy", CHANCES[::-1], CHANCES),
        Case("categorical_crossentropy", abs(UNIT), Y, from_logits=True, axis=1),
        Case("categorical_crossentropy", CHANCES[::-1], CHANCES * 0.7),
        Case("sparse_categorical_crossentropy", ints([0], [3], [1]), MATRIX, from_logits=True),
        Case("sparse_categorical_crossentropy", ints(0, 3, 1), CHANCES),
        Case("ctc_loss", ints([1, 1, 2], [2, 0, 0]), LINE, ints(3, 1), ints(9, 4)),
        Case("top_k", X, 2),
        Case("top_k", ints([3, 1, 3, 1, 0]), 3),
        Case("in_top_k", ints(0, 3, 1), MATRIX, 2),
    ],
    "convolutions": [
        Case("conv", LINE, normal(4, 3, 5), 2, "same"),
        Case("conv", IMAGES, normal(3, 2, 2, 6), (2, 1)),
        Case("conv", IMAGES, normal(2, 2, 7, 3), 1, "same", "channels_first", (2, 3)),
        Case("conv", VOLUME, normal(2, 3, 2, 2, 3), 2, "same"),
        Case("depthwise_conv", IMAGES, normal(3, 3, 4, 2), 2, "same"),
        Case("separable_conv", IMAGES, normal(3, 3, 4, 2), normal(1, 1, 8, 3)),
        *[
            Case("conv_transpose", LINE, normal(size, 2, 3), stride, padding, extra)
            for padding in ("valid", "same")
            for size, stride, extra in ((3, 2, None), (4, 2, None), (4, 1, None), (2, 3, None), (3, 2, 1), (4, 3, 0))
        ],
        Case("conv_transpose", IMAGES, normal(2, 3, 2, 7), 1, "same", None, "channels_first", 2),
        *each("max_pool average_pool", -abs(IMAGES), (3, 2), 2, "same"),
        *each("max_pool average_pool", LINE, 2, 1, data_format="channels_first"),
        *each("max_pool average_pool", VOLUME, 2, 1),
        *each("adaptive_max_pool adaptive_average_pool", IMAGES, (3, 4)),
        *each("space_to_depth depth_to_space", normal(1, 4, 6, 8), 2),
        *each("space_to_depth depth_to_space", normal(1, 8, 6, 4), 2, "channels_first"),
        Case("unfold", IMAGES, (3, 2), padding=1, stride=2),
        Case("fold", normal(2, 8, 6), (3, 4), 2),
    ],
    "normalization": [
        Case("moments", X, (0, 1)),
        Case("batch_normalization", X, normal(3), abs(normal(3, seed=1)), 1, normal(3, seed=2), normal(3, seed=3)),
        Case("layer_normalization", X, MATRIX, MATRIX * 2, axis=(1, 2), epsilon=0.1),
        Case("layer_normalization", X, ROW, rms_scaling=True),
        Case("rms_normalization", X, ROW),
        *[Case("normalize", X, 1, order) for order in (1, 2, 3)],
        Case("psnr", X, Y, 2.0),
        Case("cdist", X, MATRIX),
        Case("dot_product_attention", *HEADS, bias=normal(2, 4, 3, 6), is_causal=True),
        Case("dot_product_attention", *HEADS, mask=normal(2, 1, 3, 6) > -1, scale=0.7),
    ],
    "scattering": [
        Case("scatter", POINTS, MATRIX, (2, 3, 4)),
        Case("scatter_update", X, POINTS[:2], MATRIX[:2]),
        *[Case("scatter_update", Y, POINTS, MATRIX, reduction) for reduction in ("add", "max", "min")],
        Case("segment_sum", MATRIX, ints(2, -1, 2), 4),
        *each("segment_max segment_min", MATRIX, ints(1, 0, 1), 2),
        Case("slice", X, (1, 0, -3), (1, -1, 2)),
        Case("slice", X, ints(0, 1, -3), (2, 2, 2)),
        *[Case("slice_update", X, start, normal(2, 2, 1)) for start in ((0, 1, 2), ints(0, 1, -2))],
        Case("saturate_cast", X * 200, "uint8"),
        Case("saturate_cast", INTS * 10, "int8"),
    ],
    "images": [
        *each("image.rgb_to_grayscale image.rgb_to_hsv image.hsv_to_rgb", COLOURS),
        *[Case("image.resize", IMAGES, (11, 4), way) for way in ("nearest", "bilinear", "bicubic", "lanczos3")],
        Case("image.resize", IMAGES[0], (3, 2), "lanczos5", antialias=True, data_format="channels_first"),
        Case("image.resize", IMAGES, (2, 4), crop_to_aspect_ratio=True),
        Case("image.resize", IMAGES, (4, 7), pad_to_aspect_ratio=True, fill_value=2.0),
        Case("image.pad_images", IMAGES, 1, 2, target_height=10, right_padding=0),
        Case("image.crop_images", IMAGES[0], 1, None, 2, 1, target_width=3),
        Case("image.extract_patches", IMAGES, (3, 2), 2, padding="same"),
        Case("image.extract_patches_3d", VOLUME, 2),
        Case("image.gaussian_blur", IMAGES, (3, 5), (0.7, 2.0)),
        *[
            Case("image.affine_transform", IMAGES, TRANSFORMS, fill_mode=mode, fill_value=1.0)
            for mode in ("constant", "wrap", "mirror", "reflect")
        ],
        Case("image.affine_transform", IMAGES[0], TRANSFORMS[0], "nearest", "nearest"),
        Case("image.map_coordinates", MATRIX, X * 2, 1),
    ],
}


def flat(*tables):
    return [case for table in tables for family in table.values() for case in family]
