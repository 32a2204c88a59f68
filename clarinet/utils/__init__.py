"""Names that Keras keeps under `utils`."""

from clarinet.core import set_random_seed
from clarinet.data import (
    PyDataset,
    normalize,
    pack_x_y_sample_weight,
    pad_sequences,
    to_categorical,
    unpack_x_y_sample_weight,
)
from clarinet.datasets import get_file
from clarinet.graph.dtypes import standardize as standardize_dtype
from clarinet.models.session import clear_session, is_keras_tensor
from clarinet.serialization import (
    CustomObjectScope,
    custom_object_scope,
    deserialize_keras_object,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    register_keras_serializable,
    serialize_keras_object,
)

Sequence = PyDataset
