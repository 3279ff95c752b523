"""Give a trained model its catalogue's present finishes and maps."""

import json
from pathlib import Path

from shapewright.errors import ShapewrightError
from shapewright.model.finishes import finishes_to_json
from shapewright.model.folders import find_model
from shapewright.model.loading import load_description

from .export import write_maps
from .kit_model.folder import write_description
from .kit_model.sources import catalogue_of


def refinish(folder: Path, kind: str | None = None) -> None:
    """`kind` names the catalogue, which by default has the model's name. No shape changes. A style
    that the catalogue no longer has keeps those of its finishes that remain."""
    old = load_description(folder := find_model(folder))
    if not old.assortment:
        raise ShapewrightError(f"{folder} is not a model of a kit. Train one with `corpus`.")
    catalogue = catalogue_of(kind or old.name)
    finishes, lists = catalogue.finishes, {each.name: each.finishes for each in catalogue.presets}
    if lacking := set(old.roles.values()) - set(next(iter(finishes.values()))):
        raise ShapewrightError(f"The finishes have no material for the role {min(lacking)!r}.")
    data = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    for style in data["styles"]:
        own = [name for name in lists.get(style["name"], style["finishes"]) if name in finishes]
        style["finishes"] = own or [next(iter(finishes))]
    write_maps(folder, finishes)
    write_description(folder, data | finishes_to_json(finishes))
    for name in old.textures - load_description(folder).textures:
        (folder / name).unlink(missing_ok=True)
