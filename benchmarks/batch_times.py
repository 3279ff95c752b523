"""Time batches, and their lower bounds: the same meshes from ready arrays, and the same bytes."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from shapewright import generate, sample
from shapewright.batches.formats import FORMATS
from shapewright.batches.job import ARTICULATED
from shapewright.blender import meshes

COMMAND = str(Path(sys.executable).with_name("shapewright"))
COUNTS = (1, 100, 10_000)
SIZE = {"seat_height": 0.46}
# Each format as it is by default, and then with each of its own options. Few chairs have joints,
# and those on castors have the most.
OUTPUTS: tuple[tuple[str, dict[str, Any]], ...] = (
    *((name, {}) for name in FORMATS),
    *((name, {"articulated": True}) for name in ARTICULATED),
    *((name, {"articulated": True, "with_parts": "base=five_star"}) for name in ARTICULATED),
    ("glb", {"shared_textures": True}),
    ("glb", {"detail": "low"}),
    ("glb", {"subdivide": 1}),
    ("glb", SIZE),
    ("game", {"triangles": 5000}),
    ("game", {"texture_size": 512}),
    ("npz", {"points": 16_384}),
    ("render", {"views": 4, "pixels": 128}),
)


@dataclass(frozen=True)
class Row:
    work: str
    through: str
    count: int
    each: float  # milliseconds, or 0 if it was left out
    baseline: float = 0


def scaled(work: str, rows_for: Callable[[int], list[Row]], patience: float) -> Iterator[Row]:
    """At each of the COUNTS, but for any that would take more than `patience` seconds."""
    each = 0.0
    for count in COUNTS:
        if (seconds := each * count / 1000) > patience:
            yield Row(work, f"left out: about {seconds:,.0f} s", count, 0)
        else:
            yield from (rows := rows_for(count))
            each = min(row.each for row in rows)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def command(*words: object) -> None:
    subprocess.run([COMMAND, *map(str, words)], check=True, capture_output=True)


def clear(device: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.window_manager.shapewright_device = device


def scene_baseline(count: int, cuts: int) -> float:
    """With UVs, sharp edges and material slots, but without vertex groups or tags."""
    total = 0.0
    for shape in sample(count, seed=count, subdivide=cuts):
        layout = shape.layout
        arrays = (layout.polygons(shape.positions), layout.edges, layout.quad_edges.ravel())
        uvs, sharp, slots = shape.uvs[layout.uv_quads.ravel()], layout.sharp, shape.face_parts % 3
        began = time.perf_counter()
        mesh = meshes.new_mesh(name := f"Bound {total}", *arrays)
        meshes.write_uvs(mesh, "UVMap", uvs)
        meshes.write(mesh, "sharp_edge", "BOOLEAN", "EDGE", sharp)
        meshes.write(mesh, "material_index", "INT", "FACE", slots)
        bpy.context.collection.objects.link(bpy.data.objects.new(name, mesh))
        total += time.perf_counter() - began
    return (1000 * total + milliseconds(bpy.context.view_layer.update)) / count


def scenes(device: str) -> Iterator[Row]:
    """After a batch of 1,000 that loads every style. The subdivided one fills 7 GB, and runs twice:
    only the first waits for the system to provide that memory."""
    bpy.ops.shapewright.sample(count=1000, seed=7)
    plain = [(count, 0, "") for count in (1, 100, 1000, 10_000)]
    for count, cuts, again in (*plain, (140, 6, ""), (140, 6, ", again")):
        clear(device)
        each = milliseconds(
            partial(bpy.ops.shapewright.sample, count=count, seed=count, subdivide=cuts)
        )
        faces = np.mean([len(mesh.polygons) for mesh in bpy.data.meshes])
        clear(device)
        work = "Into the scene" + f", subdivided to {faces:,.0f} faces" * bool(cuts) + again
        yield Row(work, "operator", count, each / count, scene_baseline(count, cuts))
    clear(device)


def arrays(device: str, work: str, count: int, **options: Any) -> list[Row]:
    shapes = partial(sample, count, seed=count, device=device, **options)
    return [Row(work, "Python", count, milliseconds(lambda: sum(1 for _ in shapes())) / count)]


def sized(device: str, work: str, count: int) -> list[Row]:
    clear(device)
    total = milliseconds(partial(bpy.ops.shapewright.sample, count=count, seed=count, **SIZE))
    clear(device)
    return [Row(work, "operator", count, total / count), *arrays(device, work, count, **SIZE)]


def samples(device: str, patience: float) -> Iterator[Row]:
    for work, rows_for in (("Into arrays", arrays), ("To a seat height", sized)):
        yield from scaled(work, partial(rows_for, device, work), patience)


def file_baseline(folder: Path) -> float:
    """Also empties the folder."""
    total = 0.0
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        total += milliseconds(partial(path.with_suffix(".copy").write_bytes, path.read_bytes()))
    shutil.rmtree(folder)
    return total


def flags(options: dict[str, Any]) -> list[str]:
    """As the command line has them."""
    names = (key.removesuffix("_parts").replace("_", "-") for key in options)
    pairs = zip(names, options.values(), strict=True)
    return [f"--{name}" + f"={value}" * (value is not True) for name, value in pairs]


def written(out: Path, work: str, options: dict[str, Any], count: int) -> list[Row]:
    """Python gets one core, and the command line all of them and a cold start."""
    options = options | {"count": count, "seed": count}
    ways: dict[str, Callable[[], object]] = {
        "Python, one core": partial(generate, out, workers=1, **options),
        "command line": partial(command, "generate", "--out", out, *flags(options)),
    }
    return [
        Row(work, through, count, milliseconds(way) / count, file_baseline(out) / count)
        for through, way in ways.items()
    ]


def files(device: str, folder: Path, patience: float) -> Iterator[Row]:
    for name, own in OUTPUTS:
        work, options = " ".join(["To", name, *flags(own)]), {"format": name, "device": device}
        yield from scaled(work, partial(written, folder / "out", work, options | own), patience)


def peak_memory(device: str, folder: Path, count: int) -> float:
    """Of the largest process, in megabytes. Files are deleted as they come, to spare the disk."""
    out = folder / f"memory-{count}"
    words = ["generate", f"--count={count}", f"--device={device}", f"--out={out}"]
    # Started from a small process, since a child's peak begins at the size of its parent.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    with subprocess.Popen(
        [sys.executable, "-c", measure, COMMAND, *words], stdout=subprocess.PIPE
    ) as run:
        while run.poll() is None:
            time.sleep(1)
            for path in out.glob("*.glb"):
                path.unlink()
        return int(run.communicate()[0].split()[-1]) / 1024
