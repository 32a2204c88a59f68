"""From what users pass to `fit` to the batches that a step is given."""

from clarinet.data.arrays import Templates, pack_x_y_sample_weight, unpack_x_y_sample_weight
from clarinet.data.dataset import AUTOTUNE, Dataset
from clarinet.data.encoding import normalize, pad_sequences, to_categorical
from clarinet.data.feeds import Feed, Given, Resident, Runs, Source, TableFeed, open_feed
from clarinet.data.folders import image_dataset_from_directory, text_dataset_from_directory
from clarinet.data.images import array_to_img, img_to_array, load_img, save_img
from clarinet.data.py_dataset import PyDataset
from clarinet.data.splitting import split_dataset
from clarinet.data.table import Table, is_stream
from clarinet.data.timeseries import timeseries_dataset_from_array
