"""What a file may ask of its reader. Each limit is checked before the memory is taken."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from clarinet.core import variable
from clarinet.graph import Shape, dtypes

FORMAT = 1
MAX_JSON_BYTES = 2**28
MAX_DEPTH = 200
MAX_EXPANSION = 100  # Trained weights hardly compress at all.
MAX_VARIABLES_PER_STORED_BYTE = 8  # Leaves room for the slots of an optimizer that was saved before its first step.
SLACK_BYTES = 2**26


def check_format(version: Any) -> None:
    if version > FORMAT:
        raise ValueError(f"It has format {version}, but this release reads up to format {FORMAT}; upgrade Clarinet.")


def check_expansion(declared: int, stored: int) -> None:
    if declared > MAX_EXPANSION * stored + SLACK_BYTES:
        raise ValueError(f"It declares {declared:,} bytes of data, but holds only {stored:,}.")


def check_json_size(size: int) -> None:
    if size > MAX_JSON_BYTES:
        raise ValueError(f"It holds {size:,} bytes of JSON, but the limit is {MAX_JSON_BYTES:,}.")


def parse_json(text: str | bytes) -> dict[str, Any]:
    check_json_size(len(text))
    too_deep = ValueError(f"Its JSON is nested more than {MAX_DEPTH} deep.")
    try:
        data = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ValueError(f"Its JSON is corrupted: {error}.") from None
    if not isinstance(data, dict):
        raise ValueError(f"Its JSON must be an object, but is of type {type(data).__name__}.")
    level: list[Any] = [data]
    for _ in range(MAX_DEPTH):
        members = (member for parent in level for member in (parent.values() if isinstance(parent, dict) else parent))
        level = [member for member in members if isinstance(member, dict | list)]
    if level:
        raise too_deep
    return data


@contextmanager
def variables_in_proportion(stored: int) -> Iterator[None]:
    """Refuses to create far more bytes of variables than the `stored` bytes of weights could fill."""
    total = 0

    def check(shape: Shape, dtype: str) -> None:
        nonlocal total
        total += abs(math.prod(shape)) * dtypes.itemsize(dtype)
        if total > MAX_VARIABLES_PER_STORED_BYTE * stored + SLACK_BYTES:
            raise ValueError(f"The config asks for {total:,} bytes of variables, but the weights take {stored:,}.")

    token = variable.size_check.set(check)
    try:
        yield
    finally:
        variable.size_check.reset(token)
