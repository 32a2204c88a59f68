import numpy as np
import pytest

import clarinet
from clarinet import Kernel, layers, ops
from tests import targets
from tests.backend import forms
from tests.checks import assert_close, check, check_gradient, normal

pytestmark = pytest.mark.device

cube = Kernel(
    "cube",
    ["x"],
    "out[i] = x[i] * x[i] * x[i];",
    gradient=lambda upstream, result, x: 3 * upstream * x * x,
    reference=lambda x: x**3,
)
first_above = Kernel(
    "first_above",
    ["x", "limit"],
    """
    for (int column = 0; column < x_shape[1]; column++) {
        out[i] = column;
        if (x[i * x_shape[1] + column] > *limit) return;
    }
    out[i] = -1;
    """,
    shape=lambda x, limit: x[:1],
    dtype="int32",
    reference=lambda x, limit: np.array([next(iter(np.flatnonzero(row > limit)), -1) for row in x], int),
)
running_maximum = Kernel(
    "running_maximum",
    ["x"],
    "x_t best = x[0]; for (int j = 0; j < x_shape[0]; j++) out[j] = best = max(best, x[j]);",
    work_items=lambda x: 1,
    reference=np.maximum.accumulate,
)


@pytest.mark.parametrize("form", forms.TESTED)
@pytest.mark.parametrize("shape", [(3, 5), (1301, 67), (4, 0)])
def test_kernels_run_among_other_ops_in_each_form(form, shape, reference):
    @clarinet.function
    def mixed(x):
        return cube(cube(x.T + 1)[::-1]) * 2, first_above(x, 1.5), running_maximum(ops.sum(x, 1))

    with clarinet.graph.placed(forms.backend_for(form)):
        actual = mixed(normal(*shape))
    assert_close(actual, mixed(normal(*shape)))


@pytest.mark.parametrize("dtype", ["int16", "float16", "float64"])
def test_one_source_serves_each_dtype(dtype, backend):
    result = cube(np.array([2, -3], dtype))
    assert (result.tolist(), result.dtype) == ([8, -27], dtype)


def test_a_kernel_runs_inside_a_loop_and_its_gradient(backend):
    def total(xs):
        return ops.scan(lambda carry, x: (carry + cube(x * 2), None), ops.zeros((8, 3)), xs)[0]

    xs = normal(5, 8, 3)
    check(lambda xs: (total(xs), ops.grad(total)(xs)), lambda xs: (8 * (xs**3).sum(0), 24 * xs**2), xs)


def test_gradients_of_a_kernel_nest():
    check_gradient(cube, normal(4))
    check_gradient(ops.grad(cube), normal(4))


def test_a_model_with_a_kernel_trains_as_one_with_ops(backend):
    def losses(activation):
        clarinet.utils.set_random_seed(0)
        inputs = clarinet.Input((3,))
        model = clarinet.Model(inputs, layers.Dense(1)(activation(layers.Dense(4)(inputs))))
        model.compile("adam", "mse")
        return model.fit(normal(16, 3), normal(16, 1), batch_size=8, epochs=3, verbose=0).history["loss"]

    assert_close(losses(cube), losses(lambda x: x * x * x))


def test_a_model_that_calls_a_kernel_directly_is_not_saved(tmp_path):
    inputs = clarinet.Input((3,))
    with pytest.raises(TypeError, match='kernel "cube" from a layer'):
        clarinet.Model(inputs, cube(inputs)).save(tmp_path / "model.keras")


def test_a_build_error_names_the_kernel_and_its_line():
    broken = Kernel("broken", ["x"], "float y = x[i];\nout[i] = why;")
    with (
        targets.use("opencl"),
        pytest.raises(ValueError, match=r'(?s)kernel "broken".* does not compile.*why') as error,
    ):
        cube(broken(normal(3))).numpy()
    assert "broken:2:" in str(error.value) or "NVIDIA" in str(error.value)


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda: Kernel("plain", ["x"], "")([1.0]).numpy(), NotImplementedError, '"plain".*`reference=`'),
        (lambda: Kernel("sum", ["x"], "", reference=np.sum)([1.0]).numpy(), ValueError, r"\(1,\), but its reference"),
        (lambda: ops.grad(running_maximum)(np.ones(1)), TypeError, '"running_maximum" has no gradient'),
        (lambda: ops.grad(Kernel("k", ["x"], "", gradient=lambda *x: x))(1.0), ValueError, "3 gradients for 1"),
        (lambda: first_above([1.0]), TypeError, "takes x, limit, but got 1"),
        (lambda: Kernel("idle", ["x"], "", work_items=lambda x: 0)([1.0]), ValueError, "with 0 work-items"),
        (lambda: Kernel("my kernel", ["x"], ""), ValueError, "'my kernel'"),
        (lambda: Kernel("k", ["x", "out"], ""), ValueError, "distinct names"),
    ],
)
def test_mistakes_are_named(use, error, message, reference):
    with pytest.raises(error, match=message):
        use()
