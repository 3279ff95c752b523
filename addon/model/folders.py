"""Where model folders are. Blender asks on enabling the add-on, so this needs no numpy."""

from pathlib import Path

from ..errors import ShapewrightError

_HERE = Path(__file__).resolve().parent.parent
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
