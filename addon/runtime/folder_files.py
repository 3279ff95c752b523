"""Read the files of a model folder, which may be anyone's."""

from pathlib import Path

from ..errors import MOST_BYTES, ShapewrightError


def read_model_file(folder: Path, name: str) -> bytes:
    """One of a model's files. Through a link, a downloaded model could put any of the user's files
    into the shapes that they publish, so links may only lead to where the description is."""
    path = folder / name
    if path.resolve().parent not in (folder.resolve(), (folder / "model.json").resolve().parent):
        raise ShapewrightError(f"{path} leads outside the model's folder.")
    if not path.is_file():
        raise ShapewrightError(f"The model is incomplete: there is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise ShapewrightError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    return path.read_bytes()
