"""Small public data sets. Each is downloaded once into the user's cache folder, or read from a `folder` of theirs."""

from clarinet.datasets import california_housing, cifar10, cifar100, fashion_mnist, imdb, mnist
from clarinet.datasets.download import get_file
