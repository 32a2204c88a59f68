"""Limits that an optimizer puts on weights after each update."""

from clarinet.constraints.projections import Constraint, MaxNorm, MinMaxNorm, NonNeg, UnitNorm
from clarinet.serialization import Family

max_norm, min_max_norm, non_neg, unit_norm = MaxNorm, MinMaxNorm, NonNeg, UnitNorm

_family = Family("constraint", "keras.constraints", globals())
get, serialize, deserialize = _family.get, _family.serialize, _family.deserialize
