"""Layers that carry a state along a sequence."""

from clarinet.layers.recurrent.bidirectional import Bidirectional
from clarinet.layers.recurrent.conv_lstm import ConvLSTM1D, ConvLSTM2D, ConvLSTM3D
from clarinet.layers.recurrent.gru import GRU, GRUCell
from clarinet.layers.recurrent.lstm import LSTM, LSTMCell
from clarinet.layers.recurrent.rnn import RNN
from clarinet.layers.recurrent.simple import SimpleRNN, SimpleRNNCell
from clarinet.layers.recurrent.stack import StackedRNNCells

__all__ = [
    "GRU",
    "LSTM",
    "RNN",
    "Bidirectional",
    "ConvLSTM1D",
    "ConvLSTM2D",
    "ConvLSTM3D",
    "GRUCell",
    "LSTMCell",
    "SimpleRNN",
    "SimpleRNNCell",
    "StackedRNNCells",
]
