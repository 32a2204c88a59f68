"""Objects to and from Keras's configs. Reading one runs no code but that of registered and custom objects."""

from clarinet.serialization.configs import (
    DECODERS,
    ENCODERS,
    deserialize_keras_object,
    serialize_keras_object,
    sharing,
)
from clarinet.serialization.configurable import Configurable
from clarinet.serialization.family import Family
from clarinet.serialization.names import one_of, reset_names, snake_case, unique_name, unknown_name
from clarinet.serialization.registry import (
    CustomObjectScope,
    custom_object_scope,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    lookup,
    register,
    register_all,
    register_keras_serializable,
)
