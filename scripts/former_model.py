"""Write the former.json by which a new model updates the shapes that an earlier one made.

python scripts/former_model.py OLD_MODEL NEW_MODEL --source "where users get the old one"
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from shapewright.editing.saved import arrangement_key, part_key
from shapewright.model.former import FILE, FORMAT
from shapewright.model.loading import load_description, read_template


def former(folder: Path, source: str) -> dict[str, Any]:
    """For a model of format 1."""
    about = load_description(folder)
    styles = {
        name: {
            "groups": list(style.groups),
            # Where several have the same parts, the likeliest comes last and stays.
            "arrangements": {
                arrangement_key(each): " ".join(each.options.values())
                for each in sorted(style.arrangements, key=lambda each: each.probability)
            },
        }
        for name, style in about.styles.items()
    }
    return {
        "format": FORMAT,
        "version": about.version,
        "source": source,
        "parts": {part_key(part): [part.name, part.role] for part in read_template(folder)},
        "dimensions": [asdict(dimension) for dimension in about.dimensions],
        "styles": styles,
    }


def write(old: Path, new: Path, source: str) -> None:
    new.mkdir(parents=True, exist_ok=True)
    (new / FILE).write_text(
        json.dumps(former(old, source), separators=(",", ":")), encoding="utf-8"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--source", required=True)
    write(**vars(parser.parse_args()))
