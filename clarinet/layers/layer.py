"""The base class of layers and models."""

import copy
import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import optree

from clarinet import constraints, initializers, mixed_precision, regularizers
from clarinet.core import Call, KerasTensor, Tensor, Trace, Variable, convert, is_symbolic, symbolic_call
from clarinet.core.operation import STAND_INS, TextStandIn, traced
from clarinet.core.tracing import state
from clarinet.graph import dtypes
from clarinet.layers import nests
from clarinet.layers.frame import Frame, building, entered, running
from clarinet.layers.input_spec import check_inputs
from clarinet.layers.owner import Owner
from clarinet.layers.signature import Arguments, parameters_of
from clarinet.layers.unknown_sizes import UnknownSizes
from clarinet.layers.weight import Weight
from clarinet.serialization import Configurable, serialize_keras_object, unique_name

_DECLARING = ("input_shape", "input_dim", "batch_input_shape")
_SILENT_DEFAULTS = {"autocast": True, "activity_regularizer": None, **dict.fromkeys(_DECLARING)}


class Layer(Owner, Configurable):
    """A function with weights. A subclass makes them in `build(input_shape)` and computes in `call(inputs)`.

    Calling a layer builds it on first use, casts float inputs to its compute dtype, and fills in the `training` and
    `mask` arguments if `call` has them. On KerasTensors, the call is recorded as a step of a functional model.
    """

    built = False
    supports_masking = False  # Whether `compute_mask` gives the masks of the outputs.
    casts_inputs = True  # False for a layer that takes its inputs in any dtype, such as indices or pixels.
    input_spec: Any = None
    _unsaved: tuple[str, ...] = ()  # The constructor's arguments that a config leaves out.
    _building = False

    def __init__(
        self,
        *,
        activity_regularizer: Any = None,
        trainable: bool = True,
        dtype: Any = None,
        autocast: bool = True,
        name: str | None = None,
        input_shape: Sequence[int | None] | None = None,
        input_dim: int | None = None,
        batch_input_shape: Sequence[int | None] | None = None,
    ) -> None:
        if name is not None and (not isinstance(name, str) or "/" in name):
            raise ValueError(f'A layer\'s name is a string without "/", but got {name!r}.')
        self.name = name or unique_name(type(self).__name__)
        declared = zip(_DECLARING, (input_shape, input_dim, batch_input_shape), strict=True)
        self._unsaved += tuple(name for name, value in declared if value is not None)  # A saved model has an Input.
        if input_shape is not None or input_dim is not None:
            batch_input_shape = (None, input_dim) if input_shape is None else (None, *input_shape)
        # With this, the first layer of a Sequential model stands in for an Input.
        self.batch_input_shape = None if batch_input_shape is None else tuple(batch_input_shape)
        self.activity_regularizer = regularizers.get(activity_regularizer)
        self.dtype_policy = dtype
        self.autocast = autocast
        self.path: str | None = None
        self._trainable = bool(trainable)
        self._build_shapes: dict[str, Any] = {}
        self.inbound_calls: list[Call] = []  # The uses of this layer on KerasTensors.
        self._losses: list[tuple[Trace | None, Tensor]] = []

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "build" in vars(cls):
            cls.build = _recorded(cls.build)  # type: ignore[method-assign]
        if "compute_mask" in vars(cls) and "supports_masking" not in vars(cls):
            cls.supports_masking = True

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}, built={self.built}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_losses": []}

    # Dtypes

    @property
    def dtype_policy(self) -> mixed_precision.DTypePolicy:
        return self._dtype_policy

    @dtype_policy.setter
    def dtype_policy(self, policy: Any) -> None:
        self._dtype_policy = mixed_precision.get(policy)

    @property
    def compute_dtype(self) -> str:
        return self._dtype_policy.compute_dtype

    @property
    def variable_dtype(self) -> str:
        return self._dtype_policy.variable_dtype

    dtype = variable_dtype
    input_dtype = compute_dtype

    # Building

    def build(self, *shapes: Any, **named_shapes: Any) -> None:
        """Makes the weights. It gets the shape of the first input, or `<argument>_shape` for several arguments."""
        self.built = True
        self._build_shapes = {"input_shape": shapes[0]} if shapes else named_shapes

    def add_weight(
        self,
        shape: Sequence[int] | None = None,
        initializer: Any = None,
        dtype: Any = None,
        *,
        trainable: bool = True,
        autocast: bool = True,
        regularizer: Any = None,
        constraint: Any = None,
        name: str | None = None,
    ) -> Variable:
        """A new weight of this layer. Floats start as "glorot_uniform" unless told otherwise, and others as zero."""
        if self.built and not self._building:
            raise ValueError(f"{self} is already built; make weights in `__init__` or `build`, which runs once.")
        if not nests.is_shape(shape := () if shape is None else shape):
            raise TypeError(f"The shape of a weight is a tuple of integers, but got {shape!r}.")
        if None in shape:
            raise ValueError(f"{self} needs a weight of shape {tuple(shape)}, so that size of its input must be known.")
        dtype = dtypes.standardize(dtype or self.variable_dtype)
        if initializer is None:
            initializer = "glorot_uniform" if dtype in dtypes.FLOATS else "zeros"
        path = running.frame.path if self._building else running.frame.path_of(self.name)
        with building(path):
            weight = Weight(
                initializers.get(initializer),
                tuple(map(int, shape)),
                dtype,
                trainable and self.trainable,
                name or unique_name("variable"),
                autocast=autocast,
            )
        weight.path = f"{path}/{weight.name}"
        weight.regularizer, weight.constraint = regularizers.get(regularizer), constraints.get(constraint)
        self._adopted_variables()[weight] = trainable
        return weight

    add_variable = add_weight

    def _plan_weight(self, role: str, initializer: Any, regularizer: Any = None, constraint: Any = None) -> None:
        """Sets the attributes `<role>_initializer`, `<role>_regularizer` and `<role>_constraint`."""
        setattr(self, f"{role}_initializer", initializers.get(initializer))
        setattr(self, f"{role}_regularizer", regularizers.get(regularizer))
        setattr(self, f"{role}_constraint", constraints.get(constraint))

    def _make_weight(self, role: str, shape: Sequence[int], **options: Any) -> Variable:
        """Adds the weight that `_plan_weight` described."""
        planned = {part: getattr(self, f"{role}_{part}") for part in ("initializer", "regularizer", "constraint")}
        return self.add_weight(shape, **{"name": role, **planned, **options})

    def _build_for(self, arguments: dict[str, Any]) -> None:
        shapes = {
            f"{name}_shape": nests.each(lambda x: getattr(x, "shape", None), value)
            for name, value in arguments.items()
            if name != "mask" and nests.tensors_in(value)
        }
        if unknown_sizes := running.frame.unknown_sizes:
            shapes = unknown_sizes.blanked(shapes)
        self.path = running.frame.path_of(self.name)
        wanted = parameters_of(type(self).build)
        if len(wanted) > 1:
            self.build(**{name: shapes[name] for name in wanted if name in shapes})
        else:
            self.build(next(iter(shapes.values()), None))

    # Calling

    call: Callable[..., Any]

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        """The masks of the outputs, given those of the inputs."""
        return previous_mask

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "inbound_calls" not in vars(self):
            raise RuntimeError(f"The `__init__` of {type(self).__name__} must call `super().__init__()` first.")
        if not hasattr(self, "call"):
            raise NotImplementedError(f"{self} has no `call` method.")
        if not running.frame.in_call:
            for layer in self._flatten_layers():
                layer._losses.clear()
        if not is_symbolic(*args, *kwargs.values()):
            return self._run(*args, **kwargs)
        self.inbound_calls.append(self._trace(args, kwargs))
        return self.inbound_calls[-1].outputs

    def _trace(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        """Builds if need be, and finds the outputs of a call on KerasTensors."""
        unknown_sizes = UnknownSizes(lambda: traced(body, args, kwargs, STAND_INS[1]))
        frame = running.frame._replace(unknown_sizes=unknown_sizes)

        def body(*traced_args: Any, **traced_kwargs: Any) -> Any:
            with entered(frame):
                return self._run(*traced_args, **traced_kwargs)

        self._prepare(Arguments(type(self).call, args, kwargs))
        return symbolic_call(self, body, args, kwargs)

    def _prepare(self, arguments: Arguments) -> None:
        if not self.built:
            check_inputs(self.input_spec, arguments.inputs, self)
            self._build_for(arguments.named)
        check_inputs(self.input_spec, arguments.inputs, self)

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        if args and nests.is_numbers(args[0]):
            args = (convert(args[0]), *args[1:])
        arguments = Arguments(
            type(self).call,
            tuple(nests.each(self._converted, value) for value in args),
            {name: nests.each(self._converted, value) for name, value in kwargs.items()},
        )
        outer = running.frame
        if outer.unknown_sizes:
            outer.unknown_sizes.calls += 1
        self._prepare(arguments)
        training, mask = arguments.settle_training(outer.training), arguments.settle_masks()
        weight_dtype = self.compute_dtype if self.autocast and self.compute_dtype in dtypes.FLOATS else None
        with entered(Frame(outer.path_of(self.name), True, training, weight_dtype, outer.unknown_sizes)):
            try:
                outputs = self.call(*arguments.args, **arguments.kwargs)
            except Exception as error:
                if str(self) not in str(error) and not hasattr(error, "__notes__"):
                    error.add_note(f"This arose in the call of {self}.")
                raise
            if self.activity_regularizer is not None:
                for y in nests.tensors_in(outputs):
                    penalty = self.activity_regularizer(convert(y, dtypes.promote(y.dtype, "float32")))
                    self.add_loss(penalty / max(y.shape[0], 1) if y.shape else penalty)
            return self._masked(outputs, arguments, mask)

    def _converted(self, x: Any) -> Any:
        """An array as a tensor, and a float tensor in the compute dtype."""
        if isinstance(x, Variable):
            x = x.value
        elif not isinstance(x, Tensor | TextStandIn) and hasattr(x, "__array__") and np.ndim(x):
            if (x := np.asarray(x)).dtype.kind in "OSTU":
                return x
            # NumPy's default dtype is not a request for double precision.
            x = convert(x, self._float_dtype() if x.dtype == "float64" else None)
        casts = self.autocast and self.casts_inputs and self.input_dtype in dtypes.FLOATS
        if casts and isinstance(x, Tensor) and x.dtype != self.input_dtype and x.dtype in dtypes.FLOATS:
            cast = convert(x, self.input_dtype)
            cast.mask, cast.logits = x.mask, x.logits
            return cast
        return x

    def _float_dtype(self) -> str:
        """The compute dtype, widened to at least float32: what statistics are taken in."""
        return dtypes.promote(self.compute_dtype, "float32")

    def _masked(self, outputs: Any, arguments: Arguments, mask: Any) -> Any:
        """`outputs` with their masks. One that an output already has is kept."""
        if not self.supports_masking:
            unseen = "mask" not in arguments.parameters and mask is not None and nests.tensors_in(mask)
            if unseen and not nests.tensors_in(nests.masks_of(outputs)):
                warnings.warn(f"{self} does not support masking, so later layers will not see the mask.", stacklevel=4)
            return outputs
        masks = self.compute_mask(arguments.inputs, mask)
        if masks is None:
            return outputs
        remaining = iter(optree.tree_leaves(masks, none_is_leaf=True))

        def masked(y: Any) -> Any:
            mask = next(remaining, None)
            return nests.with_mask(y, mask) if mask is not None and isinstance(y, Tensor) and y.mask is None else y

        return nests.each(masked, outputs)

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        """The KerasTensors that a call would give. An unbuilt layer stays unbuilt."""
        return (self if self.built else copy.deepcopy(self))._trace(args, kwargs).outputs

    def compute_output_shape(self, *shapes: Any, **named_shapes: Any) -> Any:
        """The shapes of the outputs, for inputs of these shapes."""
        named = {name.removesuffix("_shape"): shape for name, shape in named_shapes.items()}
        if "input" in named:
            shapes = (named.pop("input"), *shapes)
        outputs = self.compute_output_spec(
            *map(self._symbols, shapes), **{name: self._symbols(shape) for name, shape in named.items()}
        )
        return nests.each(lambda y: y.shape, outputs)

    def _symbols(self, shapes: Any) -> Any:
        return nests.each_shape(lambda shape: KerasTensor(shape, self.input_dtype), shapes)

    @property
    def input(self) -> Any:
        """The KerasTensor, or the list of them, that this layer was first called on."""
        inputs = self._first_call().inputs
        return inputs[0] if len(inputs) == 1 else inputs

    @property
    def output(self) -> Any:
        """The KerasTensor, or the list of them, that the first call gave."""
        outputs = nests.tensors_in(self._first_call().outputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def _first_call(self) -> Call:
        if not self.inbound_calls:
            raise AttributeError(f"{self} has no input or output, as it was never called on a KerasTensor.")
        return self.inbound_calls[0]

    # Losses

    def add_loss(self, loss: Any) -> None:
        """From inside `call`, adds a scalar to what training minimises."""
        for term in optree.tree_leaves(loss):
            if not isinstance(term, Tensor):
                raise TypeError(f"`add_loss` takes a tensor computed in `call`, but got {type(term).__name__}.")
            self._losses.append((state.trace, term))

    @property
    def losses(self) -> list[Tensor]:
        """What the last call added, here and in the layers inside, then the penalties on trainable weights."""
        added = [term for layer in self._flatten_layers() for trace, term in layer._losses if trace is state.trace]
        return added + [weight.regularizer(weight) for weight in self.trainable_weights if weight.regularizer]

    # Saving

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        for name in self._unsaved:
            config.pop(name, None)
        for name, default in _SILENT_DEFAULTS.items():
            if config.get(name) is default:
                config.pop(name, None)
        if "dtype" in config:
            config["dtype"] = serialize_keras_object(self.dtype_policy)
        return config

    def get_build_config(self) -> dict[str, Any] | None:
        if len(self._build_shapes) == 1:
            return {"input_shape": next(iter(self._build_shapes.values()))}
        return {"shapes_dict": self._build_shapes} if self._build_shapes else None

    def build_from_config(self, config: dict[str, Any] | None) -> None:
        """Builds as `get_build_config` recorded, and traces a call if that leaves layers inside unbuilt."""
        if not config or self.built:
            return
        if "shapes_dict" in config:
            self.build(**{name: nests.each_shape(tuple, shape) for name, shape in config["shapes_dict"].items()})
            return
        shape = nests.each_shape(tuple, config["input_shape"])
        self.build(shape)
        required = [p for p in parameters_of(type(self).call).values() if p.default is p.empty]
        if len(required) == 1 and not all(layer.built for layer in self._flatten_layers()):
            self._trace((self._symbols(shape),), {})


def _recorded(build: Callable[..., None]) -> Callable[..., None]:
    """Makes a `build` method name its weights after the layer, and note the shapes that it was given."""

    @functools.wraps(build)
    def recorded(self: Layer, *args: Any, **kwargs: Any) -> None:
        if self._building:  # A subclass is calling `super().build`.
            return build(self, *args, **kwargs)
        self.path = running.frame.path_of(self.name)
        self._building = True
        try:
            with building(self.path):
                build(self, *args, **kwargs)
        finally:
            self._building = False
        self._build_shapes = dict(zip(parameters_of(build) or ("input_shape",), args, strict=False)) | kwargs
        self.built = True
        return None

    return recorded
