"""Evaluates with the optimizer's moving averages."""

from typing import Any

from clarinet.callbacks.callback import Callback, Logs


class SwapEMAWeights(Callback):
    """Puts the averages of an optimizer with `use_ema` in the model while it evaluates or predicts.

    With `swap_on_epoch`, they are also there from the end of one epoch to the start of the next, so that a
    ModelCheckpoint that is listed after this callback saves them.
    """

    backed_up = ("_swapped",)

    def __init__(self, swap_on_epoch: bool = False) -> None:
        self.swap_on_epoch = swap_on_epoch
        self._swapped = False

    def on_test_begin(self, logs: Logs = None) -> None:
        self._set_swapped(True)

    def on_test_end(self, logs: Logs = None) -> None:
        self.restore()

    on_predict_begin, on_predict_end = on_test_begin, on_test_end

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self.restore()

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._set_swapped(self.swap_on_epoch)

    def restore(self) -> None:
        """Undoes a swap. `fit` calls it before it replaces the weights with their averages for good."""
        self._set_swapped(False)

    def _set_swapped(self, swapped: bool) -> None:
        optimizer: Any = getattr(self.model.optimizer, "inner_optimizer", self.model.optimizer)
        if not optimizer.use_ema:
            raise ValueError("SwapEMAWeights needs an optimizer with `use_ema=True`.")
        if swapped != self._swapped:
            for weight, average in optimizer.averages.items():
                value = weight.numpy()
                weight.assign(average.numpy())
                average.assign(value)
            self._swapped = swapped
