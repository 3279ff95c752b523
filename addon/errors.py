"""The one error type for what a user can fix, and the words for the others that a user may meet."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class ShapewrightError(Exception):
    """Its message names the cause and the remedy, and is shown to the user as it is."""


class DamageError(ValueError):
    """What is wrong with a file, in words that can follow its name."""


MOST_BYTES = 500_000_000  # of any file that is read whole
IN_ZIP = __name__.startswith("bl_ext.")  # where pip is no remedy
REINSTALL = "Install a Shapewright that is built for Python {}.{}".format(*sys.version_info)
EXPECTED = (ShapewrightError, OSError, ImportError, MemoryError)


def rounded(value: float) -> str:
    """To three figures, for a message: 1,020 and not 1.02e+03."""
    return format(float(f"{value:.3g}"), ",g")


def explained(error: BaseException) -> str:
    """For one of the EXPECTED."""
    if isinstance(error, MemoryError):
        return "There is not enough memory. Ask for fewer shapes, or use a lighter mesh."
    if isinstance(error, ImportError):
        return (
            f"A library did not load ({error}). {REINSTALL}, and disable any other add-on that "
            "brings its own copy of that library."
        )
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename2 or error.filename or ''}: {error.strerror}.".removeprefix(": ")
    return str(error)


def damage(error: Exception) -> str:
    """Why a file could not be read. What a reader ran into is of no use to anyone else."""
    is_a_librarys = isinstance(error, OSError) and not error.errno
    if isinstance(error, (DamageError, *EXPECTED)) and not is_a_librarys:
        return explained(error).rstrip(".")
    if isinstance(error, json.JSONDecodeError):
        return f"its JSON breaks off or goes wrong at line {error.lineno}"
    if isinstance(error, UnicodeError):
        return "it is not saved as UTF-8"
    return "it is damaged, cut short, or not in the format that its name says"


@contextmanager
def reading(path: object) -> Iterator[None]:
    """A damaged file makes its reader raise anything."""
    try:
        yield
    except (ShapewrightError, ImportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise ShapewrightError(f"{path} cannot be read: {damage(error)}.") from error


def print_any_name() -> None:
    """A pipe on Windows has a narrow code page, and a name on Linux need not be text at all."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
