"""Long work, written as steps so that Blender can drive it from a timer and stay responsive."""

from collections.abc import Callable, Generator
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

# Yields the share of the work that is done, or None if it cannot tell, and returns the result.
Steps: TypeAlias = Generator[float | None, None, T]


class Stepwise(Protocol[P, T_co]):
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T_co: ...
    def steps(self, *args: P.args, **kwargs: P.kwargs) -> Steps[T_co]: ...


def run_to_end(steps: Steps[T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as done:
            result: T = done.value
            return result


def pausable(steps: Callable[P, Steps[T]]) -> Stepwise[P, T]:
    """A function that runs to the end, and whose `.steps` is the decorated one."""

    @wraps(steps)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return run_to_end(steps(*args, **kwargs))

    both: Any = run
    both.steps = steps
    return both


def scaled(steps: Steps[T], start: float, share: float) -> Steps[T]:
    """As that `share` of some larger work."""
    try:
        while True:
            yield None if (done := next(steps)) is None else start + share * done
    except StopIteration as ended:
        result: T = ended.value
        return result
