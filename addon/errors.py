"""The one error type for what a user can fix, and the words for the others that a user may meet."""

import sys


class ShapewrightError(Exception):
    """Its message names the cause and the remedy, and is shown to the user as it is."""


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
    return str(error)
