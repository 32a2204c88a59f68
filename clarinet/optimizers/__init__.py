"""Rules that update weights from their gradients."""

from clarinet.optimizers import schedules
from clarinet.optimizers.adam import Adam, Adamax, AdamW, Lamb, Nadam
from clarinet.optimizers.adaptive import Adadelta, Adafactor, Adagrad, Ftrl, RMSprop
from clarinet.optimizers.loss_scale import LossScaleOptimizer
from clarinet.optimizers.momentum import SGD, Lion
from clarinet.optimizers.muon import Muon
from clarinet.optimizers.optimizer import Optimizer
from clarinet.serialization import Family

_ALIASES = {"adamw": AdamW, "rmsprop": RMSprop}
_family = Family("optimizer", "keras.optimizers", globals(), _ALIASES, accepts=lambda x: isinstance(x, Optimizer))
get, serialize, deserialize = _family.get, _family.serialize, _family.deserialize
