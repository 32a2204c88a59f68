"""Names that Keras keeps under `preprocessing`."""

from clarinet.preprocessing import sequence
