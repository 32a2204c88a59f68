import json

import numpy as np
import pytest

from clarinet import activations, initializers, losses, optimizers, serialization
from clarinet.serialization import Configurable, deserialize_keras_object, serialize_keras_object


def through_json(value, **options):
    return deserialize_keras_object(json.loads(json.dumps(serialize_keras_object(value))), **options)


class Holder(Configurable):
    def __init__(self, item=None, other=None):
        self.item, self.other = item, other


def halve(x):
    return x / 2


@pytest.mark.parametrize("value", [None, "relu", 1.5, [1, [2]], {"a": {"b": 1}}, b"text", slice(1, None, -1), ...])
def test_plain_values_survive(value):
    assert through_json(value) == value


@pytest.mark.parametrize("array", [np.arange(6, dtype="uint8").reshape(2, 3), np.array(["a", "long word"])])
def test_arrays_survive(array):
    np.testing.assert_array_equal(through_json(array), array, strict=True)


def test_custom_objects_are_found_only_when_given():
    known = {"Holder": Holder, "halve": halve}
    assert through_json(Holder(Holder(halve)), custom_objects=known).item.item is halve
    with serialization.custom_object_scope(known):
        assert activations.get("halve") is halve
    with pytest.raises(ValueError, match=r"Unknown class 'Holder'.*custom_objects"):
        through_json(Holder())


def test_registered_objects_need_no_custom_objects():
    @serialization.register_keras_serializable("tests")
    class Scaled(initializers.Initializer):
        def __init__(self, scale):
            self.scale = scale

    assert serialize_keras_object(Scaled(3))["registered_name"] == "tests>Scaled"
    assert through_json(Scaled(3)).scale == 3
    del serialization.get_custom_objects()["tests>Scaled"]


def test_a_users_class_is_never_taken_for_ours_of_the_same_name():
    class Adam(optimizers.SGD):
        pass

    with pytest.raises(ValueError, match="Unknown class 'Adam'"):
        through_json(Adam())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"module": "math", "class_name": "function", "config": "factorial"}, "Unknown function 'factorial'"),
        ({"module": "builtins", "class_name": "function", "config": "print"}, "Unknown function 'print'"),
        ({"module": "fractions", "class_name": "Fraction", "config": {}}, "Unknown class 'Fraction'"),
        ({"module": "keras.losses", "class_name": "function", "config": "get"}, "Unknown function"),
        ({"module": "keras.losses", "class_name": "function", "config": "Huber"}, "Unknown function"),
        ({"module": "keras.losses", "class_name": "huber", "config": {}}, "Unknown class"),
        ({"module": "keras.losses", "class_name": "Hubert", "config": {}}, "did you mean 'Huber'"),
        ({"class_name": "__lambda__", "config": {"value": ["", None, None]}}, "bytecode"),
        ({"class_name": "__slice__", "config": {}}, "malformed"),
        ({"class_name": ["Huber"], "config": {}}, "is a string"),
        ({"class_name": "Huber", "config": [1]}, "is a dict"),
    ],
)
def test_refused_configs(config, message):
    with pytest.raises(ValueError, match=message):
        deserialize_keras_object(config, safe_mode=False)


def test_a_lambda_can_be_copied_but_not_saved():
    holder = Holder(lambda x: x)
    assert Holder.from_config(holder.get_config()).item is holder.item
    with pytest.raises(ValueError, match="define it with `def`"):
        serialize_keras_object(holder)


def test_shared_objects_stay_shared():
    shared = initializers.Constant(2)
    with serialization.sharing():
        outer = through_json(Holder(Holder(shared), shared), custom_objects={"Holder": Holder})
    assert outer.item.item is outer.other


def test_a_config_without_modules_is_read_in_its_family():
    assert type(losses.get({"class_name": "Poisson", "config": {}})) is losses.Poisson


def test_config_holds_what_the_constructor_can_take():
    class Doubled(optimizers.SGD):
        def __init__(self, momentum, **kwargs):
            super().__init__(momentum=2 * momentum, nesterov=True, **kwargs)

    optimizer = Doubled(0.25)
    optimizer.clipnorm = 3.0
    config = optimizer.get_config()
    assert "nesterov" not in config
    copy = Doubled.from_config(config)
    assert (copy.momentum, copy.clipnorm, copy.name) == (0.5, 3.0, optimizer.name)


def test_a_users_get_config_extends_ours():
    class Renamed(losses.Loss):
        def __init__(self, scale, **kwargs):
            super().__init__(**kwargs)
            self.factor = scale

        def get_config(self):
            return {**super().get_config(), "factor": self.factor}

    assert Renamed(2, name="a").get_config() == {"name": "a", "reduction": "sum_over_batch_size", "factor": 2}


def test_misspellings_suggest_the_nearest():
    with pytest.raises(TypeError, match=r"Unknown Adam argument 'clip_norm'; did you mean 'clipnorm'\?"):
        optimizers.Adam(clip_norm=1)
    with pytest.raises(ValueError, match=r"Unknown activation 'sofmax'; did you mean 'softmax'\?"):
        activations.get("sofmax")


def test_names_count_up_until_reset():
    serialization.reset_names()
    names = [serialization.unique_name(x) for x in ("ReLU", "MaxPooling2D", "ReLU")]
    assert names == ["re_lu", "max_pooling2d", "re_lu_1"]
