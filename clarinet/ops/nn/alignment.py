"""Connectionist temporal classification: the likelihood of labels whose timing is unknown."""

from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import numpy
from clarinet.ops.arguments import checked, floats, widened
from clarinet.ops.loops import scan
from clarinet.ops.nn.activations import log_softmax
from clarinet.ops.nn.classes import checked_labels, one_hot
from clarinet.ops.numpy.indexing import pick
from clarinet.ops.special import logsumexp

_IMPOSSIBLE = -1e5  # The logarithm of no chance. It is finite, as in Keras, so that gradients are.


def _lengths(name: str, lengths: TensorLike, batch: int, longest: int) -> Tensor:
    message = f"`{name}` must be in [0, {longest}], but got {{value}}."
    return numpy.reshape(checked(lengths, lambda n: (n >= 0) & (n <= longest), message), (batch, 1))


def _delayed(x: Tensor, by: int, fill: float) -> Tensor:
    return numpy.pad(x, ((0, 0), (by, 0)), constant_values=fill)[:, :-by]


@operation
def ctc_loss(
    target: TensorLike, output: TensorLike, target_length: TensorLike, output_length: TensorLike, mask_index: int = 0
) -> Tensor:
    """-log of the chance that logits of shape (batch, steps, classes) spell labels of shape (batch, length).

    A path spells what is left once its repeats are merged and its blanks, of class `mask_index`, are removed.
    """
    labels, logits = convert(target), floats(output)
    if labels.ndim != 2 or logits.ndim != 3 or len(labels) != len(logits):
        raise ValueError(f"Labels of shape {labels.shape} do not fit logits of shape {logits.shape}.")
    (batch, steps, classes), longest = logits.shape, labels.shape[1]
    spelled = _lengths("target_length", target_length, batch, longest)
    running = numpy.arange(steps) < _lengths("output_length", output_length, batch, steps)
    # The states of a path are the labels, with a blank before, between and after them.
    state = numpy.arange(2 * longest + 1)
    doubled = numpy.pad(numpy.repeat(labels, 2, 1), ((0, 0), (0, 1)))
    symbols = numpy.where((state % 2 == 1) & (state < 2 * spelled), doubled, mask_index)
    symbols = checked_labels(symbols, classes, "the output of `ctc_loss`")
    may_skip = symbols != _delayed(symbols, 2, mask_index)
    emissions = pick(log_softmax(widened(logits)), symbols[:, None], 2)

    def advance(chances: Tensor, step: tuple[Tensor, Tensor]) -> tuple[Tensor, None]:
        emission, real = step
        skipped = numpy.where(may_skip, _delayed(chances, 2, _IMPOSSIBLE), _IMPOSSIBLE)
        arrived = numpy.logaddexp(numpy.logaddexp(chances, _delayed(chances, 1, _IMPOSSIBLE)), skipped)
        return numpy.where(real[:, None], arrived + emission, chances), None

    start = (1 - one_hot(numpy.zeros(batch), len(state), dtype=emissions.dtype)) * _IMPOSSIBLE
    chances, _ = scan(advance, start, (numpy.swapaxes(emissions, 0, 1), running.T))
    finished = (state == 2 * spelled) | (state == 2 * spelled - 1)
    return convert(-logsumexp(numpy.where(finished, chances, _IMPOSSIBLE), -1), logits.dtype)
