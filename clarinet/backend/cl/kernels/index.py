"""Symbolic element indices.

A chain of views turns an index into another by divisions and remainders. Because every term has a known range, most
of them cancel, and what is left shows whether a vector's lanes are contiguous in memory.
"""

import math
from typing import NamedTuple, Union


class Atom(NamedTuple):
    """An integer in [0, bound): a variable, a vector's lane, `inner / number`, `inner % number`, or `inner` itself."""

    kind: str  # "variable", "lane", "/", "%" or "within"
    bound: int
    inner: Union["Index", str]
    number: int = 0

    def uses(self, name: str) -> bool:
        return self.inner == name if isinstance(self.inner, str) else any(x.uses(name) for x in self.inner.terms)


class Index:
    """A sum of atoms with integer factors, and a constant."""

    __slots__ = ("_hash", "constant", "terms")

    def __init__(self, terms: dict[Atom, int], constant: int = 0) -> None:
        self.terms = terms
        self.constant = constant
        self._hash = hash((frozenset(terms.items()), constant))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Index) and self.constant == other.constant and self.terms == other.terms

    def __add__(self, other: "Index | int") -> "Index":
        if isinstance(other, int):
            return Index(self.terms, self.constant + other) if other else self
        terms = dict(self.terms)
        for atom, factor in other.terms.items():
            terms[atom] = terms.get(atom, 0) + factor
        return Index({atom: factor for atom, factor in terms.items() if factor}, self.constant + other.constant)

    __radd__ = __add__

    def __mul__(self, scale: int) -> "Index":
        if scale in (0, 1):
            return self if scale else ZERO
        return Index({atom: factor * scale for atom, factor in self.terms.items()}, self.constant * scale)

    def limits(self) -> tuple[int, int]:
        """The lowest and the highest value."""
        low = high = self.constant
        for atom, factor in self.terms.items():
            if factor < 0:
                low += factor * (atom.bound - 1)
            else:
                high += factor * (atom.bound - 1)
        return low, high

    def _separate(self, divisor: int) -> tuple["Index", "Index"]:
        """(whole, rest) with `self = whole * divisor + rest` and `rest >= 0`."""
        rest = Index({atom: factor for atom, factor in self.terms.items() if factor % divisor}, self.constant)
        shift = rest.limits()[0] // divisor
        whole = {atom: factor // divisor for atom, factor in self.terms.items() if factor % divisor == 0}
        return Index(whole, shift), rest + -shift * divisor

    def __divmod__(self, divisor: int) -> tuple["Index", "Index"]:
        if divisor == 1:
            return self, ZERO
        whole, rest = self._separate(divisor)
        highest = rest.limits()[1]
        if highest < divisor:
            return whole, rest
        for common in sorted({math.gcd(factor, divisor) for factor in rest.terms.values()} - {1}, reverse=True):
            coarse, fine = rest._separate(common)
            if fine.limits()[1] < common:
                quotient, remainder = divmod(coarse, divisor // common)
                return whole + quotient, remainder * common + fine
        quotient = of(Atom("/", highest // divisor + 1, rest, divisor))
        return whole + quotient, of(Atom("%", divisor, rest, divisor))

    def recombined(self) -> "Index":
        """The same index, with each `x / d * d + x % d` replaced by `x`."""
        for atom, factor in self.terms.items():
            if atom.kind == "%" and isinstance(atom.inner, Index):
                quotient = Atom("/", atom.inner.limits()[1] // atom.number + 1, atom.inner, atom.number)
                if self.terms.get(quotient) == factor * atom.number:
                    rest = {a: f for a, f in self.terms.items() if a not in (atom, quotient)}
                    return (Index(rest, self.constant) + atom.inner * factor).recombined()
        return self

    def within(self, bound: int) -> "Index":
        """The same value, for use where it is known to lie in [0, bound)."""
        low, high = self.limits()
        if low >= 0 and high < bound:
            return self
        return of(Atom("within", bound, self)) if bound > 1 else ZERO

    @property
    def lane(self) -> Atom | None:
        """The lane that this index depends on, if it is a vector's."""
        for atom in self.terms:
            found = atom if atom.kind == "lane" else atom.inner.lane if isinstance(atom.inner, Index) else None
            if found:
                return found
        return None

    def start(self) -> "Index | None":
        """The index of lane 0, if the lanes are consecutive."""
        lane = self.lane
        if lane is None or (self.terms.get(lane) != 1 and lane.bound > 1):
            return None
        rest = Index({atom: factor for atom, factor in self.terms.items() if atom != lane}, self.constant)
        return None if rest.lane else rest

    def multiple_of(self, number: int) -> bool:
        return all(factor % number == 0 for factor in (*self.terms.values(), self.constant))

    def at_lane(self, position: "Index") -> "Index":
        """The scalar index of one lane."""
        total = Index({}, self.constant)
        for atom, factor in self.terms.items():
            if atom.kind == "lane":
                total += position * factor
            elif isinstance(atom.inner, Index):
                total += of(atom._replace(inner=atom.inner.at_lane(position))) * factor
            else:
                total += of(atom) * factor
        return total


ZERO = Index({})


def of(atom: Atom) -> Index:
    return Index({atom: 1})


def variable(name: str, bound: int) -> Index:
    """A C integer in [0, bound)."""
    return of(Atom("variable", bound, name)) if bound > 1 else ZERO


def lanes(count: int, width: int) -> Index:
    """The first `count` lanes of a vector of `width`."""
    return of(Atom("lane", count, "", width)) if width > 1 else ZERO


def vectors(name: str, size: int, width: int) -> Index:
    """A typical vector of an axis."""
    return variable(name, size // width) * width + lanes(min(width, size), width)
