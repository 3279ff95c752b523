"""Renders of one shape, with the part and the depth at the middle of each pixel."""

import io
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from PIL import Image

from ..arrays import Floats, length
from ..batches.job import Files, Item
from ..geometry.faces import halves
from ..geometry.raster import nearest_faces
from ..pictures.camera import axes

FORMAT = 2
LENS, SENSOR = 50.0, 36.0
SAMPLES = 32


def _add(name: str, data: Any) -> Any:
    bpy.context.scene.collection.objects.link(made := bpy.data.objects.new(name, data))
    return made


def _studio(pixels: int) -> Any:
    scene = bpy.context.scene
    scene.world, scene.camera = bpy.data.worlds.new("Sky"), _add("Camera", bpy.data.cameras.new(""))
    scene.camera.data.lens, scene.camera.data.sensor_width = LENS, SENSOR
    scene.world.color = (0.6, 0.6, 0.6)
    if tree := scene.world.node_tree:  # from Blender 5 on, the colour alone does nothing
        next(n for n in tree.nodes if n.type == "BACKGROUND").inputs[0].default_value[:3] = (
            0.6,
        ) * 3
    sun = _add("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.angle = 2.2, 0.5
    sun.parent, sun.rotation_euler = scene.camera, (-0.5, -0.6, 0)
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = pixels
    scene.render.threads_mode, scene.render.threads = "FIXED", int(os.environ["OMP_NUM_THREADS"])
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = SAMPLES, 3, False
    scene.view_settings.view_transform = "Standard"
    return scene


def _pose(positions: Floats, random: np.random.Generator) -> Floats:
    """[4, 4] from the world to a camera that looks along z, with x right and y down."""
    middle = (positions.min(0) + positions.max(0)) / 2
    distance = float(length(positions - middle).max() * np.hypot(2 * LENS / SENSOR, 1))
    angles = np.radians([random.uniform(-180, 180), random.uniform(5, 35)])
    pose = np.eye(4)
    pose[:3, :3] = (axes(angles) * [1, 1, -1]).T
    pose[:3, 3] = [0, 0, distance] - pose[:3, :3] @ middle
    return pose


def _passes(item: Item, pose: Floats, intrinsics: Floats) -> tuple[bytes, bytes]:
    """Blender's own passes are averaged or jittered within a pixel, so these are rasterised."""
    layout, side = item.shape.layout, item.job.output.pixels
    seen = (item.shape.positions @ pose[:3, :3].T + pose[:3, 3]) @ intrinsics.T
    points = np.column_stack([seen[:, :2], np.ones(len(seen))]) / seen[:, 2:] + [0.5, 0.5, 0]
    faces, shown = nearest_faces(points, halves(layout.quads), (side, side))
    parts = np.pad(layout.per_face(1 + item.part_numbers).repeat(2), (0, 1))[faces]
    Image.fromarray(parts.astype(np.uint8)).save(mask := io.BytesIO(), "PNG")
    depths = (faces >= 0) / np.maximum(shown[..., 2], 1e-9)
    np.save(depth := io.BytesIO(), depths.astype(np.float32))
    return mask.getvalue(), depth.getvalue()


def render(item: Item) -> Files:
    """The shape must be alone in the scene."""
    side, random, views = item.job.output.pixels, item.random(), []
    files: Files = {}
    scene, focus = _studio(side), side * LENS / SENSOR
    # As in OpenCV, the middle of the first pixel is at (0, 0).
    intrinsics = np.array([[focus, 0, (side - 1) / 2], [0, focus, (side - 1) / 2], [0, 0, 1]])
    for number in range(item.job.output.views):
        pose = _pose(item.shape.positions, random)
        scene.camera.matrix_world = (np.linalg.inv(pose) * [1, -1, -1, 1]).T.tolist()
        with tempfile.TemporaryDirectory() as folder:
            bpy.ops.render.render()
            result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
            result.save_render(str(path := Path(folder, "render.png")))
            contents = (path.read_bytes(), *_passes(item, pose, intrinsics))
        ends = {"image": "png", "parts": "parts.png", "depth": "depth.npy"}
        names = {kind: f"{item.stem}-{number}.{end}" for kind, end in ends.items()}
        files |= dict(zip(names.values(), contents, strict=True))
        views.append({**names, "intrinsics": intrinsics.tolist(), "world_to_camera": pose.tolist()})
    labels = ["background", *item.model.description.labels]
    record = {"format": FORMAT, "labels": labels, "views": views}
    return files | {f"{item.stem}.json": json.dumps(record).encode()}
