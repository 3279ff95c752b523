"""The one error type for what a user can fix."""


class ShapewrightError(Exception):
    """Its message names the cause and the remedy, and is shown to the user as it is."""
