import jax
import keras
import numpy as np
import pytest

import clarinet
from clarinet import constraints, optimizers
from tests.checks import assert_close, normal

SHAPES = {"kernel": (4, 3), "bias": (3,)}
CASES = [
    ("SGD", {}),
    ("SGD", {"momentum": 0.9, "clipnorm": 1.5, "weight_decay": 0.1}),
    ("SGD", {"momentum": 0.9, "nesterov": True, "clipvalue": 0.5, "loss_scale_factor": 4.0}),
    ("SGD", {"global_clipnorm": 2.0, "use_ema": True, "ema_momentum": 0.5, "ema_overwrite_frequency": 3}),
    ("RMSprop", {}),
    ("RMSprop", {"momentum": 0.5, "centered": True, "epsilon": 0.1}),
    ("Adam", {"epsilon": 0.1}),
    ("Adam", {"amsgrad": True, "beta_2": 0.5, "gradient_accumulation_steps": 2, "use_ema": True}),
    ("AdamW", {"weight_decay": 0.3}),
    ("Adadelta", {}),
    ("Adagrad", {}),
    ("Adamax", {}),
    ("Adafactor", {}),
    ("Nadam", {}),
    ("Nadam", {"gradient_accumulation_steps": 3}),
    ("Ftrl", {"l1_regularization_strength": 0.5, "l2_regularization_strength": 0.2, "beta": 0.1}),
    ("Ftrl", {"l2_shrinkage_regularization_strength": 0.3, "learning_rate_power": -0.3}),
    ("Lamb", {}),
    ("Lion", {}),
    ("Muon", {"adam_weight_decay": 0.2, "adam_lr_ratio": 0.5}),
    ("Muon", {"nesterov": False, "rms_rate": None, "ns_steps": 2}),
]


def assert_same_training(ours, theirs, steps):
    weights, twins = (
        [library.Variable(normal(*shape, seed=9), name=name) for name, shape in SHAPES.items()]
        for library in (clarinet, keras)
    )
    weights[1].constraint, twins[1].constraint = constraints.MaxNorm(1), keras.constraints.MaxNorm(1)
    theirs.build(twins)
    apply = jax.jit(theirs.stateless_apply)
    values, state = [x.value for x in twins], [x.value for x in theirs.variables]
    for gradients in steps:
        ours.apply(gradients, weights)
        values, state = apply(state, gradients, values)
    assert_close(weights + ours.variables, values + state, 2e-5)
    named = [position for position, x in enumerate(theirs.variables) if "/" in x.path]
    assert [ours.variables[i].path for i in named] == [theirs.variables[i].path for i in named]


def gradient_steps(count=7):
    return [[normal(*shape, seed=step) for shape in SHAPES.values()] for step in range(count)]


@pytest.mark.parametrize(("name", "options"), CASES)
def test_weights_and_state_after_several_steps(reference, name, options):
    pair = (getattr(module, name)(0.1, name="rule", **options) for module in (optimizers, keras.optimizers))
    assert_same_training(*pair, gradient_steps())


def test_training_on_a_schedule(reference):
    pair = (m.Adam(m.schedules.ExponentialDecay(0.1, 2, 0.5), name="rule") for m in (optimizers, keras.optimizers))
    assert_same_training(*pair, gradient_steps())


def test_loss_scaling_through_an_overflow(reference):
    steps = gradient_steps()
    steps[3][0][1, 1] = np.inf
    pair = (m.LossScaleOptimizer(m.SGD(0.1, 0.9, name="rule"), 4.0, 2, "outer") for m in (optimizers, keras.optimizers))
    assert_same_training(*pair, steps)


def test_a_users_optimizer(reference):
    def define(library, base):
        class Signum(base):
            def __init__(self, **kwargs):
                super().__init__(learning_rate=0.1, **kwargs)

            def build(self, variables):
                if self.built:
                    return
                super().build(variables)
                self.sums = [self.add_variable_from_reference(reference_variable=x, name="sum") for x in variables]

            def update_step(self, gradient, variable, learning_rate):
                total = self.sums[self._get_variable_index(variable)]
                self.assign_add(total, gradient)
                self.assign_sub(variable, learning_rate * library.ops.sign(total))

        return Signum(name="rule", use_ema=True)

    assert_same_training(define(clarinet, optimizers.Optimizer), define(keras, keras.Optimizer), gradient_steps())


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("ExponentialDecay", (0.1, 7, 0.5)),
        ("ExponentialDecay", (0.1, 7, 0.5, True)),
        ("InverseTimeDecay", (0.1, 7, 0.5)),
        ("InverseTimeDecay", (0.1, 7, 0.5, True)),
        ("PiecewiseConstantDecay", ([3, 20], [1.0, 0.5, 0.1])),
        ("PolynomialDecay", (0.1, 16, 0.01, 0.5)),
        ("PolynomialDecay", (0.1, 16, 0.01, 2.0, True)),
        ("CosineDecay", (0.1, 30, 0.2)),
        ("CosineDecay", (0.01, 30, 0.2, "warm", 0.1, 5)),
        ("CosineDecayRestarts", (0.1, 4, 2.0, 0.5, 0.1)),
        ("CosineDecayRestarts", (0.1, 8, 1.0)),
    ],
)
def test_schedules(reference, name, arguments):
    ours, theirs = (getattr(module.schedules, name)(*arguments) for module in (optimizers, keras.optimizers))
    steps = np.arange(50, dtype="int32")
    assert_close(ours(steps), jax.jit(jax.vmap(theirs.__call__))(steps))
