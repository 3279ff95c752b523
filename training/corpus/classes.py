"""The classes of shapes that have a corpus. Each is a package here that defines a `Catalogue`."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path

from shapewright.errors import ShapewrightError

from .catalogue import Catalogue


@cache
def catalogues() -> dict[str, Catalogue]:
    folders = (each for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.ispkg)
    packages = (import_module(f".{each.name}", __package__) for each in folders)
    values = (value for package in packages for value in vars(package).values())
    return {value.name: value for value in values if isinstance(value, Catalogue)}


def catalogue_of(name: str) -> Catalogue:
    if name not in (known := catalogues()):
        raise ShapewrightError(
            f"There is no procedural corpus of the class {name!r}. Use: {', '.join(known)}."
        )
    return known[name]
