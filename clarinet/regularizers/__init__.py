"""Penalties that are added to the loss."""

from clarinet.regularizers.penalties import L1, L1L2, L2, OrthogonalRegularizer, Regularizer
from clarinet.serialization import Family

l1, l2, l1_l2, orthogonal_regularizer = L1, L2, L1L2, OrthogonalRegularizer

_family = Family("regularizer", "keras.regularizers", globals())
get, serialize, deserialize = _family.get, _family.serialize, _family.deserialize
