"""Caches that end with what they are about."""

from collections import OrderedDict
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def kept(most: int | None = None) -> Callable[[F], F]:
    """Like `lru_cache`, but the answers are kept on the first argument. A cache that belonged to
    the function would keep every model, or part of one, that it had been asked about."""

    def decorate(function: F) -> F:
        name = f"{function.__module__}.{function.__qualname__}"

        @wraps(function)
        def answer(owner: object, *others: Any) -> Any:
            try:
                (answers := owner.__dict__[name]).move_to_end(others)
                return answers[others]
            except KeyError:
                answers = owner.__dict__.setdefault(name, OrderedDict())
            found = answers[others] = function(owner, *others)
            if most and len(answers) > most:
                answers.popitem(last=False)
            return found

        return cast(F, answer)

    return decorate
