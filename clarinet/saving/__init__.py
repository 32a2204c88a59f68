"""Models and weights in Keras's three file formats."""

from clarinet.saving.files import load_model, load_weights, save_model, save_weights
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
