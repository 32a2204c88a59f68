"""Code that runs between the epochs and steps of `fit`, `evaluate` and `predict`."""

from clarinet.callbacks.backup import BackupAndRestore
from clarinet.callbacks.callback import Callback, History, LambdaCallback
from clarinet.callbacks.callback_list import CallbackList
from clarinet.callbacks.checkpoint import ModelCheckpoint
from clarinet.callbacks.csv_logger import CSVLogger
from clarinet.callbacks.learning_rate import LearningRateScheduler, ReduceLROnPlateau
from clarinet.callbacks.progress import ProgbarLogger
from clarinet.callbacks.stopping import EarlyStopping, TerminateOnNaN
from clarinet.callbacks.swap_ema_weights import SwapEMAWeights
from clarinet.callbacks.tensorboard import TensorBoard
