"""The first values of weights."""

from typing import Any

from clarinet.initializers.distributions import (
    GlorotNormal,
    GlorotUniform,
    HeNormal,
    HeUniform,
    LecunNormal,
    LecunUniform,
    Orthogonal,
    RandomNormal,
    RandomUniform,
    TruncatedNormal,
    VarianceScaling,
)
from clarinet.initializers.initializer import Constant, Identity, Initializer, Ones, Zeros
from clarinet.serialization import Family

constant, ones, zeros = Constant, Ones, Zeros
identity = IdentityInitializer = Identity
orthogonal = OrthogonalInitializer = Orthogonal
random_normal, random_uniform, truncated_normal = RandomNormal, RandomUniform, TruncatedNormal
variance_scaling = VarianceScaling
glorot_normal, glorot_uniform = GlorotNormal, GlorotUniform
he_normal, he_uniform = HeNormal, HeUniform
lecun_normal, lecun_uniform = LecunNormal, LecunUniform

_ALIASES = {"normal": RandomNormal, "uniform": RandomUniform, "one": Ones, "zero": Zeros}
_family = Family("initializer", "keras.initializers", globals(), _ALIASES)
serialize, deserialize = _family.serialize, _family.deserialize


def get(identifier: Any) -> Any:
    """The initializer for a name, a config, a class or an array of values. A callable is returned as it is."""
    return Constant(identifier) if hasattr(identifier, "__array__") else _family.get(identifier)
