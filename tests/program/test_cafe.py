"""The manual's café, from 100 seeds. The first few are rendered to `out/cafes.png`."""

import os
import re
from pathlib import Path

import bpy
import numpy as np
import pytest
from chairs import add, light
from clashes import clashes_among, in_world
from mathutils import Vector
from PIL import Image

ROOT = Path(__file__).parents[2]
SCRIPT = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "sets.md").read_text(), re.S)[0]


def furnish(seed):
    exec(re.sub(r"SEED = \d+", f"SEED = {seed}", SCRIPT), {})
    bpy.context.view_layer.update()
    return bpy.context.scene.objects[:]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 100))))
def test_everyone_has_a_seat_and_nothing_intersects(blender, seed):
    objects = furnish(seed)
    assert len(objects) - 1 - 4 * (1 + 4) - 1 in (2, 3), "a bench, four full tables, and stools"
    assert clashes_among(objects) == []
    assert max(abs(in_world(each)[:, 2].min()) for each in objects) < 0.003


def rendered(seed, path):
    bpy.ops.wm.read_homefile(use_empty=True)
    furnish(seed)
    scene, room = bpy.context.scene, bpy.data.meshes.new("Room")
    corners = [(x, 5.7, z) for z in (0, 5) for x in (-12, 12)]
    room.from_pydata(corners, [], [(0, 1, 3, 2)])
    add(scene, "Room", room, (0, 0, 0), (0, 0, 0))
    place = Vector((3.4, -4.4, 3.3))
    turn = (Vector((0.1, 1.75, 0.2)) - place).to_track_quat("-Z", "Y").to_euler()
    scene.camera = add(scene, "Camera", bpy.data.cameras.new("Camera"), place, (0, 0, 0))
    scene.camera.rotation_euler, scene.camera.data.lens = turn, 37
    light(scene)
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    scene.render.engine, scene.render.filepath = "CYCLES", str(path)
    scene.render.resolution_x, scene.render.resolution_y = 800, 500
    scene.cycles.samples, scene.cycles.max_bounces = 6, 3
    bpy.ops.render.render(write_still=True)
    return np.array(Image.open(path).convert("RGB"))


def test_each_seed_looks_different(blender, tmp_path):
    a, b, c, d = (rendered(seed, tmp_path / "cafe.png") for seed in range(4))
    Image.fromarray(np.vstack([np.hstack([a, b]), np.hstack([c, d])])).save(ROOT / "out/cafes.png")
    assert min(np.abs(a.astype(int) - other).mean() for other in (b, c, d)) > 1
