"""Public ops in a functional model's config.

Keras saves a call of an op as an object of a class named after it. The op's operands are the arguments of the call,
and its other parameters are the object's config.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from clarinet import ops
from clarinet.core import OPERATIONS, Call, Kernel, is_symbolic
from clarinet.serialization import deserialize_keras_object, get_registered_object, serialize_keras_object, unknown_name

_PACKAGE = "keras.src.ops."

# The module that Keras defines each op in, where that is not "numpy".
_MODULES = {
    "nn": """adaptive_average_pool adaptive_max_pool average_pool batch_normalization binary_crossentropy
        categorical_crossentropy celu conv conv_transpose depth_to_space depthwise_conv dot_product_attention elu fold
        gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh layer_normalization leaky_relu log_sigmoid log_softmax
        max_pool moments multi_hot normalize one_hot psnr relu relu6 rms_normalization selu separable_conv sigmoid silu
        soft_shrink softmax softplus softsign space_to_depth sparse_categorical_crossentropy sparse_plus sparse_sigmoid
        sparsemax squareplus swish hard_swish tanh_shrink threshold unfold""",
    "core": "cast convert_to_tensor saturate_cast scatter scatter_update slice slice_update stop_gradient unstack",
    "math": """cdist erf erfc erfinv extract_sequences in_top_k lgamma logsumexp rsqrt segment_max segment_min
        segment_prod segment_sum top_k""",
    "linalg": "matrix_power norm",
    "image": """affine_transform crop_images extract_patches gaussian_blur hsv_to_rgb map_coordinates pad_images
        perspective_transform resize rgb_to_grayscale rgb_to_hsv""",
    "einops": "rearrange",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}

# The classes that are not their op's name in camel case.
_CLASSES = {
    "allclose": "AllClose",
    "batch_normalization": "BatchNorm",
    "cdist": "CDist",
    "deg2rad": "Deg2rad",
    "hard_swish": "HardSilu",
    "hsv_to_rgb": "HSVToRGB",
    "isin": "IsIn",
    "layer_normalization": "LayerNorm",
    "log1p": "Log1p",
    "psnr": "PSNR",
    "rad2deg": "Rad2deg",
    "rgb_to_grayscale": "RGBToGrayscale",
    "rgb_to_hsv": "RGBToHSV",
    "rms_normalization": "RMSNorm",
    "searchsorted": "SearchSorted",
    "swish": "Silu",
}

# The parameters that are operands wherever they occur, and those that are so only in one op.
_OPERANDS = """array choicelist condition condlist constant_values coordinates data default depthwise_kernel end_points
    images indices inputs kernel key operands output pattern pointwise_kernel predictions q query segment_ids
    sorted_sequence start_indices start_points target targets tensor transform updates value values variable x x1 x2 xs
    y average.weights digitize.bins full_like.fill_value isclose.atol isclose.rtol batch_normalization.mean
    batch_normalization.variance batch_normalization.offset batch_normalization.scale dot_product_attention.bias
    dot_product_attention.mask dot_product_attention.scale layer_normalization.gamma layer_normalization.beta
    rms_normalization.scale diff.a start stop""".split()  # noqa: SIM905


def _class_of(op: str) -> str:
    return _CLASSES.get(op) or op.title().replace("_", "")


def write(call: Call, name: str) -> tuple[dict[str, Any], tuple[tuple[Any, ...], dict[str, Any]]]:
    """The entry for a call of an op, and the arguments of its node."""
    if isinstance(call.operation, Kernel):
        raise TypeError(f'A file holds no code, so call kernel "{call.operation.name}" from a layer of your own.')
    op, signature = call.operation.__name__, inspect.signature(call.operation)
    bound = signature.bind(*call.args, **call.kwargs)
    bound.apply_defaults()
    args: list[Any] = []
    kwargs, config = {}, {"name": name}
    for key, value in bound.arguments.items():
        kind = signature.parameters[key].kind
        if kind is inspect.Parameter.VAR_POSITIONAL:
            args += value
        elif kind is inspect.Parameter.VAR_KEYWORD:
            kwargs.update(value)
        elif key in _OPERANDS or f"{op}.{key}" in _OPERANDS:
            args.append(np.array(value) if op == "get_item" and isinstance(value, list) else value)
        else:
            (kwargs if is_symbolic(value) else config)[key] = value
    module, class_name = _PACKAGE + _MODULE_OF.get(op, "numpy"), _class_of(op)
    entry = {"module": module, "class_name": class_name, "config": serialize_keras_object(config)}
    return entry | {"registered_name": class_name}, (tuple(args), kwargs)


def is_op(entry: dict[str, Any]) -> bool:
    if "module" in entry:
        return str(entry["module"]).startswith(_PACKAGE)
    # Keras's `.h5` files name no modules, and `Add` is both an op and a layer. Only a layer is `trainable` or not.
    name = entry["class_name"]
    return "trainable" not in entry["config"] and name in _by_class() and not get_registered_object(name)


def _by_class() -> dict[str, Callable[..., Any]]:
    aliases = {name: op for name, op in vars(ops).items() if inspect.isfunction(op) and op in OPERATIONS.values()}
    return {_class_of(name): op for name, op in (aliases | OPERATIONS).items()}


def read(entry: dict[str, Any]) -> Callable[..., Any]:
    """The op as a function of its operands."""
    known = _by_class()
    if entry["class_name"] not in known:
        raise unknown_name("op", entry["class_name"], known)
    config = {key: value for key, value in deserialize_keras_object(entry["config"]).items() if key != "name"}
    return functools.partial(_apply, known[entry["class_name"]], config)


def _apply(op: Callable[..., Any], config: dict[str, Any], /, *operands: Any, **kwargs: Any) -> Any:
    if op.__name__ == "get_item" and isinstance(operands[-1], list):  # JSON made a list of the tuple.
        operands = (operands[0], tuple(operands[1]))
    named, remaining, args = config | kwargs, list(operands), []
    for key in inspect.signature(op).parameters:
        if remaining:
            args.append(named.pop(key) if key in named else remaining.pop(0))
    return op(*args, *remaining, **named)
