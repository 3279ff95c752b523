"""Write what a model folder has beyond its shapes. Its version stays."""

import json
from dataclasses import asdict
from pathlib import Path

from shapewright.model import mechanics, sets
from shapewright.model.folders import find_model
from shapewright.model.loading import load_description

from ..corpus.finishes import FINISHES
from ..export import write_json, write_maps
from . import mechanics as our_mechanics
from . import sets as our_sets


def _offer_the_chairs_materials(folder: Path) -> None:
    """So that a set's table can have any chair's frame and metal."""
    own = load_description(folder).finishes.values()
    used = {material.name for finish in own for material in finish.values()}
    every = ((role, finish[role]) for role in ("frame", "hardware") for finish in FINISHES.values())
    spares = [(role, each) for role, each in dict.fromkeys(every) if each.name not in used]
    write_maps(folder, {each.name: {role: each} for role, each in spares})
    data = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    write_json(folder / "model.json", data | {"spares": [(r, m.to_json()) for r, m in spares]})


def annotate(folder: Path) -> list[str]:
    """Returns the files that it wrote, which is none for a class that is not known here."""
    name = load_description(folder := find_model(folder)).name
    if name == our_sets.CHAIRS.table_model:
        _offer_the_chairs_materials(folder)
        return ["model.json"]
    if name != "chair":
        return []
    for kind, known in ((mechanics, our_mechanics.CHAIRS), (sets, our_sets.CHAIRS)):
        write_json(folder / kind.FILE, {"format": kind.FORMAT, **asdict(known)})
    return [mechanics.FILE, sets.FILE]
