"""Arrays of numbers as lines of text, with no step of Python's for each number.

Each line is laid out at a fixed width, with digits from tables and zero bytes where it has fewer.
Deleting those bytes leaves what `%` would give.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, starts

_CONVERSION = re.compile(r"(%[.\d]*[a-z])")
_PLACES = {"%.4f": 4, "%.6f": 6}
_FEW = 400  # numbers, which `%` formats as soon
_LARGEST_INDEX, _LARGEST_WHOLE = 10**8 - 1, 99


def _digits(numbers: Ints, width: int, least: int) -> Ints:
    """Each number's text as one integer of `width` bytes, with at `least` that many digits."""
    text = np.zeros((len(numbers), width), np.uint8)
    for place in range(width):
        is_shown = (numbers >= 10**place) | (place < least)
        text[:, -1 - place] = (numbers // 10**place % 10 + ord("0")) * is_shown
    return text.view(f"u{width}")[:, 0]


@lru_cache(maxsize=4)
def _integers(count: int) -> Ints:
    return _digits(np.arange(count), 4 if count <= 10**4 else 8, 1)


@cache
def _decimals(places: int) -> Ints:
    return _digits(np.arange(10**places), places, places)


@cache
def _wholes() -> Ints:
    """What comes before the decimals. A negative number's follows the positive one's."""
    texts = [f"{sign}{whole}." for whole in range(_LARGEST_WHOLE + 1) for sign in ("", "-")]
    return np.array(texts, "S4").view(np.uint32)


def _fields(conversion: str, rows: NDArray[Any]) -> list[Ints] | None:
    """Arrays [K, N] whose bytes, side by side, spell the rows' numbers; if the tables can."""
    if conversion == "%d" and rows.min() >= 0 and (most := int(rows.max())) <= _LARGEST_INDEX:
        return [_integers(10**4 if most < 10**4 else 1 << most.bit_length()).take(rows).T]
    if not (places := _PLACES.get(conversion)):
        return None
    # A float32 times a million is exact as a float64, so this rounds as `%` does.
    scaled = np.abs(rows, dtype=float)
    scaled *= 10**places
    if not np.rint(scaled, out=scaled).max() <= _LARGEST_WHOLE * 10**places:
        return None
    left, fields = scaled.astype(np.int32), []
    for count in (4, 2)[: places // 2 - 1]:
        higher = left // 10**count
        fields.append(_decimals(count).take(left - higher * 10**count).T)
        left = higher
    return [_wholes().take(2 * left + np.signbit(rows)).T, *fields[::-1]]


def _padded(literals: list[str], fields: list[Ints]) -> bytearray:
    blank = "\0" * sum(field.itemsize for field in fields)
    line, count = blank.join(literals).encode(), fields[0].shape[1]
    text, offset = bytearray(line) * count, 0
    for literal, columns in zip(literals, zip(*fields, strict=True), strict=False):
        offset += len(literal)
        for column in columns:
            np.ndarray(count, column.dtype, text, offset, (len(line),))[:] = column
            offset += column.itemsize
    return text


def runs_of_lines(
    pattern: str, rows: Floats | Ints, counts: Ints | Sequence[int]
) -> Sequence[bytes | bytearray]:
    """The `pattern` % each of the rows, in runs of those many lines, which is far quicker than a
    call for each run. Its conversions are all alike."""
    pieces, spans = _CONVERSION.split(pattern), pairwise(starts(np.asarray(counts)).tolist())
    if rows.size > _FEW and (fields := _fields(pieces[1], rows.reshape(len(rows), -1))):
        width = len(text := _padded(pieces[::2], fields)) // len(rows)
        return [text[width * a : width * b].translate(None, b"\0") for a, b in spans]
    return [pattern.encode() * (b - a) % tuple(rows[a:b].ravel().tolist()) for a, b in spans]


def lines(pattern: str, rows: Floats | Ints) -> bytes:
    return bytes(runs_of_lines(pattern, rows, [len(rows)])[0])
