"""Names that Keras keeps under `utils`."""

from clarinet.core import set_random_seed
from clarinet.data import (
    PyDataset,
    array_to_img,
    image_dataset_from_directory,
    img_to_array,
    load_img,
    normalize,
    pack_x_y_sample_weight,
    pad_sequences,
    save_img,
    split_dataset,
    text_dataset_from_directory,
    timeseries_dataset_from_array,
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
from clarinet.utils.plotting import model_to_dot, plot_model
from clarinet.utils.progbar import Progbar

Sequence = PyDataset
