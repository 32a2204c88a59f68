"""From what users pass to `fit` to the batches that a step is given."""

from clarinet.data.arrays import Templates, pack_x_y_sample_weight, unpack_x_y_sample_weight
from clarinet.data.encoding import normalize, pad_sequences, to_categorical
from clarinet.data.feeds import Feed, Given, Resident, Runs, Source, TableFeed, open_feed
from clarinet.data.py_dataset import PyDataset
from clarinet.data.table import Table, is_stream
