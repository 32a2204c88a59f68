"""Prepares batches while the device works on earlier ones."""

import collections
from collections.abc import Callable, Generator, Iterable
from concurrent import futures
from typing import Any, TypeVar

Result = TypeVar("Result")

_task_of_process: Callable[[Any], Any]


def prefetched(
    task: Callable[[Any], Result], keys: Iterable[Any], depth: int, workers: int = 1, processes: bool = False
) -> Generator[Result, None, None]:
    """`task` of each key in turn, computed up to `depth` keys ahead. The workers end when the generator does."""
    if workers == 0:
        yield from map(task, keys)
        return
    pool: futures.Executor
    if processes:
        pool, task = futures.ProcessPoolExecutor(workers, initializer=_adopt, initargs=(task,)), _run_adopted
    else:
        pool = futures.ThreadPoolExecutor(workers, "clarinet-prefetch")
    pending: collections.deque[futures.Future[Result]] = collections.deque()
    try:
        for key in keys:
            pending.append(pool.submit(task, key))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(task: Callable[[Any], Any]) -> None:
    """Sends a process its task once, since the task may carry a whole data set."""
    global _task_of_process
    _task_of_process = task


def _run_adopted(key: Any) -> Any:
    return _task_of_process(key)
