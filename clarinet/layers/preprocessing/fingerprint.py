"""The hashes by which TensorFlow, and so Keras, puts a string in a bin."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

_WORD = 2**64 - 1
_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F


def salt_of(salt: Any) -> list[int] | None:
    """A `salt` argument as two integers."""
    if salt is None:
        return None
    pair = list(salt) if isinstance(salt, list | tuple) else [salt, salt]
    if len(pair) != 2 or not all(isinstance(half, int | np.integer) for half in pair):
        raise ValueError(f"`salt` must be one integer or two, but got {salt!r}.")
    return [int(half) for half in pair]


def bin_of(value: str | bytes | int, bins: int, salt: Sequence[int] | None) -> int:
    """FarmHash without a salt, and SipHash-2-4 with one. An integer is hashed as its decimal digits."""
    data = value if isinstance(value, bytes) else str(value).encode()
    if salt is None:
        return fingerprint(data) % bins
    from siphash24 import siphash24  # type: ignore[import-not-found]

    key = struct.pack("<2Q", *(half & _WORD for half in salt))
    return int.from_bytes(siphash24(data, key=key).digest(), "little") % bins


def fingerprint(data: bytes) -> int:
    """FarmHash's Fingerprint64. Sums may outgrow 64 bits until they are shifted or returned."""
    size = len(data)
    factor = _K2 + 2 * size
    if size > 64:
        return _of_long(data)
    if size > 16:
        a, b = struct.unpack_from("<2Q", data)
        d, c = struct.unpack_from("<2Q", data, size - 16)
        a, c, d = a * (_K1 if size <= 32 else _K2), c * factor, d * _K2
        y = _rotated(a + b, 43) + _rotated(c, 30) + d
        z = _joined(y, a + _rotated(b + _K2, 18) + c, factor)
        if size <= 32:
            return z
        e, f = struct.unpack_from("<2Q", data, 16)
        g, h = struct.unpack_from("<2Q", data, size - 32)
        e, g, h = e * factor, (y + g) * factor, (z + h) * factor
        return _joined(_rotated(e + f, 43) + _rotated(g, 30) + h, e + _rotated(f + a, 18) + g, factor)
    if size >= 8:
        a, b = int.from_bytes(data[:8], "little") + _K2, int.from_bytes(data[-8:], "little")
        return _joined(_rotated(b, 37) * factor + a, (_rotated(a, 25) + b) * factor, factor)
    if size >= 4:
        return _joined(size + (int.from_bytes(data[:4], "little") << 3), int.from_bytes(data[-4:], "little"), factor)
    if size:
        y, z = data[0] + (data[size // 2] << 8), size + (data[-1] << 2)
        return _mixed(y * _K2 ^ z * _K0) * _K2 & _WORD
    return _K2


def _of_long(data: bytes) -> int:
    """Takes 64 bytes at a time. The last block ends where the data does, so it may overlap the one before."""
    y = 81 * _K1 + 113
    x, z = 81 * _K2 + int.from_bytes(data[:8], "little"), _mixed(y * _K2 + 113) * _K2
    v = w = (0, 0)
    factor, weight = _K1, 1
    for start in range(0, len(data), 64):
        if start + 64 >= len(data):
            start, factor, weight = len(data) - 64, _K1 + ((z & 0xFF) << 1), 9
            first = w[0] + (len(data) - 1) % 64
            v, w = (v[0] + first, v[1]), (v[0] + 2 * first, w[1])
        words = struct.unpack_from("<8Q", data, start)
        x = _rotated(x + y + v[0] + words[1], 37) * factor ^ w[1] * weight
        y = _rotated(y + v[1] + words[6], 42) * factor + v[0] * weight + words[5]
        z = _rotated(z + w[0], 33) * factor
        v, w = _absorbed(words[:4], v[1] * factor, x + w[0]), _absorbed(words[4:], z + w[1], y + words[2])
        x, z = z, x
    return _joined(_joined(v[0], w[0], factor) + _mixed(y) * _K0 + z, _joined(v[1], w[1], factor) + x, factor)


def _absorbed(words: Sequence[int], a: int, b: int) -> tuple[int, int]:
    first = a + words[0]
    total = first + words[1] + words[2]
    return total + words[3] & _WORD, _rotated(b + first + words[3], 21) + _rotated(total, 44) + first & _WORD


def _joined(u: int, v: int, factor: int) -> int:
    return _mixed((v ^ _mixed((u ^ v) * factor)) * factor) * factor & _WORD


def _mixed(x: int) -> int:
    x &= _WORD
    return x ^ x >> 47


def _rotated(x: int, bits: int) -> int:
    x &= _WORD
    return (x >> bits | x << 64 - bits) & _WORD
