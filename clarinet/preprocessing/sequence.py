"""Names that Keras keeps under `preprocessing.sequence`."""

from clarinet.data import pad_sequences

__all__ = ["pad_sequences"]
