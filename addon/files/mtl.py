"""The material libraries of OBJ files."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from ..model.finishes import Material
from . import images
from .colour_maps import flattened
from .contents import Look
from .obj import word
from .obj_reading import statements

_KEYWORDS = {
    "colour": "map_Kd",
    "normal": "map_Bump",
    "emission": "map_Ke",
    "roughness": "map_Pr",
    "metalness": "map_Pm",
}
_KINDS = {keyword.lower(): kind for kind, keyword in _KEYWORDS.items()} | {"norm": "normal"}
_OPTION = r"-(?:(?:imfchan|type) \S+ |[a-z]+(?: (?:on|off|[-+.\d][-+.\de]*))+ )"


def look_of(material: Material, texture: Callable[[str], bytes]) -> Look:
    """With its colour map's repeats drawn out, since few readers heed the option that scales a
    map. Blender reads every map in an MTL file as sRGB, which would skew normals and roughness. So
    the normal map has the keyword that it passes over, and the roughness is just a number."""
    own, colour = replace(material.shading, roughness=None).by_kind(), material.colour
    maps = {kind: texture(each.file) for kind, each in own.items()}
    if tiled := own.pop("colour", None):
        maps["colour"], colour = flattened(maps["colour"], material.tint, tiled.repeat), (1, 1, 1)
    return Look(
        material.name,
        (*colour, 1),
        material.roughness,
        material.metalness,
        maps=maps,
        repeats={kind: each.repeat for kind, each in own.items()},
        has_holes=material.shading.alpha != "OPAQUE",
        specular=material.specular,
        keywords={"normal": "norm"},
    )


def library(stem: str, looks: Sequence[Look | None]) -> tuple[list[str], dict[str, bytes]]:
    """The materials' names, which all differ; and by name, the MTL file and then its images."""
    names: list[str] = []
    files: dict[bytes, str] = {}  # materials share an image
    lines = []
    for look in looks:
        name = word(look.name) or "material" if look else ""
        names.append(name := f"{name}_{len(names)}" if name and name in names else name)
        if not look:
            continue
        maps, colour = dict(look.maps), look.colour[:3]
        if "colour" in maps:  # some readers multiply it by the colour, and some do not
            maps["colour"], colour = images.tinted(maps["colour"], colour), (1, 1, 1)
        lines += [f"newmtl {name}", "Kd {} {} {}".format(*colour)]
        lines += [f"Ns {1000 * (1 - look.roughness) ** 2:.0f}", f"Pr {look.roughness}"]
        lines += [f"Pm {look.metalness}"] + [f"d {look.colour[3]}"] * (look.colour[3] < 1)
        lines += [] if look.specular is None else ["Ks {0} {0} {0}".format(look.specular / 2)]
        lines += ["Ke {} {} {}".format(*look.emission)] * any(look.emission)
        for kind, content in maps.items():
            title = re.sub(r"[^\w-]", "_", f"{stem}_{len(files)}_{name[:40]}")
            file = files.setdefault(content, f"{title}.{images.suffix_for(content)}")
            scale = "-s {:.6g} {:.6g} 1 ".format(*look.repeat(kind)) * (look.repeat(kind) != (1, 1))
            lines.append(f"{look.keywords.get(kind, _KEYWORDS[kind])} {scale}{file}")
            lines += [f"map_d {file}"] * (kind == "colour" and look.has_holes)
        lines.append("")
    named = {file: content for content, file in files.items()}
    return names, ({f"{stem}.mtl": "\n".join(lines).encode()} | named if lines else {})


def library_beside(out: Path, looks: Sequence[Look | None]) -> tuple[list[str], dict[Path, bytes]]:
    """The same for that OBJ file. The user did not name these, so they never replace others."""
    for number in count():
        names, named = library(word(out.stem) + f"_{number}" * bool(number), looks)
        files = {out.with_name(name): content for name, content in named.items()}
        if all(not path.exists() or path.read_bytes() == files[path] for path in files):
            break
    return names, files


def _numbers(text: str, default: Sequence[float]) -> list[float]:
    """As many as the default has, each from 0 to 1."""
    found = [min(float(n), 1) for n in re.findall(r"\d*\.?\d+(?:[eE]-\d+)?", text)]
    return (found * len(default))[: len(default)] or list(default)


def _look(name: str, values: dict[str, str], folder: Path, missing: list[str]) -> Look:
    maps, matrix = {}, np.eye(3, 2)
    for keyword in values.keys() & _KINDS.keys():
        file = re.sub(f"^(?:{_OPTION})*", "", values[keyword]).strip('"')
        if content := images.read_image(folder, file, missing):
            maps[_KINDS[keyword]] = content
    if "normal" in maps and Image.open(io.BytesIO(maps["normal"])).mode in ("L", "I;16"):
        del maps["normal"]  # a height map, which glTF cannot hold
    for option, u, v in re.findall(r"-([so]) ([-.\d]+) ([-.\d]+) ", values.get("map_kd", "")):
        matrix[([0, 1], [0, 1]) if option == "s" else 2] = float(u), float(v)

    repeats = {
        _KINDS[keyword]: (float(own[1]) / matrix[0, 0], float(own[2]) / matrix[1, 1])
        for keyword in values.keys() & _KINDS.keys()
        if (own := re.search(r"-s ([-.\d]+) ([-.\d]+) ", values[keyword]))
        and matrix[:2].any(1).all()
    }

    def factor(keyword: str, kind: str, default: Sequence[float]) -> list[float]:
        """A map takes its factor's place, as in Blender."""
        return [1.0] * len(default) if kind in maps else _numbers(values.get(keyword, ""), default)

    shine = min(float((re.findall(r"\d+\.?\d*", values.get("ns", "")) or [250])[0]) / 1000, 1)
    return Look(
        name,
        factor("kd", "colour", [0.8] * 3) + _numbers(values.get("d", ""), [1]),
        factor("pr", "roughness", [1 - shine**0.5])[0],
        factor("pm", "metalness", [0])[0],
        factor("ke", "emission", [0] * 3),
        dict(sorted(maps.items())),
        matrix,
        repeats,
        "map_d" in values and values["map_d"] == values.get("map_kd"),
    )


def read_libraries(
    folder: Path, names: Sequence[str], used: Sequence[str], missing: list[str]
) -> dict[str, Look]:
    """The `used` materials that those files have."""
    found: dict[str, tuple[dict[str, str], Path]] = {}
    for name in names:
        if not (path := images.beside(folder, name)):
            missing.append(name)
            continue
        values: dict[str, str] = {}
        for _, keyword, fields in statements(path.read_bytes()):
            if keyword == "newmtl":
                found.setdefault(" ".join(fields), (values := {}, path.parent))
            values[keyword.lower()] = " ".join(fields)
    return {name: _look(name, *found[name], missing) for name in used if name in found}
