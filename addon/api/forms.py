"""Decorators that give a feature its plain form, and keep the form that Blender needs beside it.

An operator must stay responsive, so it runs a slow feature in steps. It must also keep all that is
in the user's mesh, so it takes an edit's plan and applies that itself.
"""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, get_args

from ..steps import P, Steps, Stepwise, T, pausable


def wrapper(outer: Any, inner: Callable[..., Any], attribute: str, **annotations: Any) -> Any:
    """`outer` with the name, the text and the signature of `inner`, but for those annotations."""
    update_wrapper(outer, inner)
    outer.__annotations__ = known = inner.__annotations__ | annotations
    parameters = inspect.signature(inner).parameters.values()
    outer.__signature__ = inspect.Signature(
        [each.replace(annotation=known[each.name]) for each in parameters],
        return_annotation=known["return"],
    )
    setattr(outer, attribute, inner)
    return outer


def stepwise(steps: Callable[P, Steps[T]]) -> Stepwise[P, T]:
    result = {"return": get_args(steps.__annotations__["return"])[-1]}
    return wrapper(pausable(steps), steps, "steps", **result)
