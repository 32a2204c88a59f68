"""Names for objects that were given none, and errors for names that match nothing."""

import difflib
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeVar

Choice = TypeVar("Choice")

_WORD_START = re.compile(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")
_MAX_LISTED = 8

_uses: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)


def snake_case(name: str) -> str:
    """A class's name as Keras spells its instances: "max_pooling2d" for MaxPooling2D, "re_lu" for ReLU."""
    return _WORD_START.sub("_", re.sub(r"\W", "", name)).lower()


def unique_name(prefix: str) -> str:
    """`prefix` in snake case, numbered from its second use on: "dense", "dense_1", ..."""
    name = snake_case(prefix)
    count = next(_uses[name])
    return f"{name}_{count}" if count else name


def reset_names() -> None:
    _uses.clear()


def unknown_name(kind: str, name: Any, choices: Iterable[Any]) -> ValueError:
    """The error for a `name` that is not among `choices`. It suggests the nearest, or lists them if they are few."""
    choices = list(choices)
    spellings = {str(choice).lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(str(name).lower(), spellings, n=1):
        return ValueError(f"Unknown {kind} {name!r}; did you mean {spellings[nearest[0]]!r}?")
    if 0 < len(choices) <= _MAX_LISTED:
        return ValueError(f"Unknown {kind} {name!r}; the choices are {', '.join(map(repr, choices))}.")
    return ValueError(f"Unknown {kind} {name!r}.")


def one_of(kind: str, name: Choice, choices: Collection[Any]) -> Choice:
    """`name`, checked to be among `choices`."""
    if name not in choices:
        raise unknown_name(kind, name, choices)
    return name
