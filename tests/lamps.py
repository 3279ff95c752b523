"""A class of shapes that is not furniture to sit on, saved in the ways that users would."""

import json

import numpy as np
import trimesh
from PIL import Image

from shapewright.geometry.axes import y_up


def lamp(seed, *, remeshed=False):
    """Its parts by name, Z up. Every other one is tall, on a tripod; every third has a switch."""
    random = np.random.default_rng(seed)
    height, radius, foot = random.uniform([0.5, 0.12, 0.1], [0.8, 0.22, 0.18])
    height += 0.4 * (seed % 2)
    sections = int(random.integers(8, 30)) if remeshed else 12
    parts = {
        "stem": trimesh.creation.cylinder(
            0.012, segment=[[0, 0, 0.02], [0, 0, height]], sections=sections
        ),
        "shade": trimesh.creation.cone(radius, 0.2, sections).apply_translation(
            [0, 0, height - 0.1]
        ),
        "base": trimesh.creation.cylinder(foot, 0.03, sections).apply_translation([0, 0, 0.015]),
    }
    if seed % 2:
        feet = [[foot * np.sin(a), foot * np.cos(a), 0.005] for a in np.radians([0, 120, 240])]
        legs = [
            trimesh.creation.cylinder(0.008, segment=[f, [0, 0, 0.25]], sections=sections)
            for f in feet
        ]
        parts["base"] = trimesh.util.concatenate(legs)
    if seed % 3 == 0:
        parts["switch"] = trimesh.creation.box([0.03, 0.06, 0.03]).apply_translation(
            [0, -0.035, 0.6 * height]
        )
    return parts


def obj_text(parts, keyword="g", library=""):
    """With UVs that are the same for every shape: one pair for each vertex, by its number. With a
    `library`, a shade's first two faces are trim, and each part has the material of its name."""
    lines, first = [f"mtllib {library}.mtl"] * bool(library), 1
    for name, mesh in parts.items():
        lines.append(f"{keyword} {name}")
        lines += ["v {} {} {}".format(*point) for point in y_up(mesh.vertices)]
        lines += [f"vt {i / 100} {len(mesh.vertices) / 100}" for i in range(len(mesh.vertices))]
        faces = ["f " + " ".join(f"{i}/{i}" for i in face) for face in mesh.faces + first]
        if library:
            faces.insert(2 * (name == "shade"), f"usemtl {name}")
            faces[:0] = ["usemtl trim"] * (name == "shade")
        lines += faces
        first += len(mesh.vertices)
    return "\n".join(lines) + "\n"


def _y_up(mesh):
    return trimesh.Trimesh(y_up(mesh.vertices), mesh.faces, process=False)


def save(parts, folder, name, layout):
    folder.mkdir(parents=True, exist_ok=True)
    if layout in ("g", "o"):
        (folder / f"{name}.obj").write_text(obj_text(parts, layout))
    elif layout == "textured":
        pixels = np.random.default_rng(int(name)).integers(0, 255, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{name}.png")
        plain = (f"newmtl {k}\nKd {int(name) / 100} 0.5 0.25\n" for k in ("stem", "base", "trim"))
        (folder / f"{name}.mtl").write_text("".join(plain) + f"newmtl shade\nmap_Kd {name}.png\n")
        (folder / f"{name}.obj").write_text(obj_text(parts, "g", name))
    elif layout == "glb":
        scene = trimesh.Scene()
        for label, mesh in parts.items():
            scene.add_geometry(_y_up(mesh), node_name=label)
        scene.export(folder / f"{name}.glb")
    elif layout == "partnet":
        (folder / name / "objs").mkdir(parents=True)
        for label, mesh in parts.items():
            _y_up(mesh).export(folder / name / "objs" / f"new-{label}.obj")
        children = [{"name": k, "children": [{"name": "x", "objs": [f"new-{k}"]}]} for k in parts]
        (folder / name / "result.json").write_text(
            json.dumps([{"name": "lamp", "children": children}])
        )
    else:
        areas = np.array([mesh.area for mesh in parts.values()])
        counts = np.maximum(4096 * areas / areas.sum(), 96).astype(int)
        counts[:] = counts if layout == "named" else 300
        clouds = [
            trimesh.sample.sample_surface(_y_up(mesh), count, seed=0)[0]
            for mesh, count in zip(parts.values(), counts.tolist(), strict=True)
        ]
        points, labels = np.concatenate(clouds), np.repeat(24 + np.arange(len(clouds)), counts)
        if layout == "txt":
            np.savetxt(folder / f"{name}.txt", np.column_stack([points, 0 * points, labels]))
        elif layout == "named":
            own = {f"points_label/{k}/{name}.seg": labels == 24 + i for i, k in enumerate(parts)}
            for path, values in (own | {f"points/{name}.pts": points}).items():
                (folder / path).parent.mkdir(exist_ok=True, parents=True)
                np.savetxt(folder / path, values)
        else:
            for kind, suffix, values in (
                ("points", "pts", points),
                ("points_label", "seg", labels),
            ):
                (folder / kind).mkdir(exist_ok=True)
                np.savetxt(folder / kind / f"{name}.{suffix}", values)
