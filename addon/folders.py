"""Where model folders are. Blender asks on enabling the add-on, so this needs no numpy."""

from pathlib import Path

from .errors import ShapewrightError

MOST_BYTES = 500_000_000  # of any file that is read whole
_HERE = Path(__file__).resolve().parent
# pip puts the models inside the package; the extension and a checkout have them beside it.
SHIPPED = (_HERE if (_HERE / "onnx_models").is_dir() else _HERE.parent) / "onnx_models"


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/model.json"))


def find_model(name: str | Path) -> Path:
    """A shipped model's name, or the path of a folder."""
    shipped = shipped_models()
    folder = SHIPPED / name if name in shipped else Path(name).expanduser().resolve()
    if not (folder / "model.json").is_file():
        raise ShapewrightError(
            f"No model {str(name)!r}. Give {' or '.join(shipped)}, or a folder with a model.json."
        )
    return folder


def read_member(folder: Path, name: str) -> bytes:
    """One of a model's files. Through a link, a stranger's model could put any of the user's files
    into the shapes that they publish, so links may only lead to where the description is."""
    path = folder / name
    if path.resolve().parent not in (folder.resolve(), (folder / "model.json").resolve().parent):
        raise ShapewrightError(f"{path} leads outside the model's folder.")
    if not path.is_file():
        raise ShapewrightError(f"The model is incomplete: there is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise ShapewrightError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    return path.read_bytes()
