"""Long work, written as steps so that Blender can drive it from a timer and stay responsive."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

T = TypeVar("T")

# Yields the share of the work that is done, and returns the result.
Steps: TypeAlias = Generator[float, None, T]


def run_to_end(steps: Steps[T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as done:
            result: T = done.value
            return result


def scaled(steps: Steps[T], start: float, share: float) -> Steps[T]:
    """As that `share` of some larger work."""
    try:
        while True:
            yield start + share * next(steps)
    except StopIteration as done:
        result: T = done.value
        return result
