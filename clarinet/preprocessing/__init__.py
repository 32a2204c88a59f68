"""Names that Keras keeps under `preprocessing`."""

from clarinet.data import image_dataset_from_directory, text_dataset_from_directory, timeseries_dataset_from_array
from clarinet.preprocessing import image, sequence
