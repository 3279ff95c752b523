"""Run by Windows Python: every feature of the installed extension, through its own package."""

import importlib
import json
import sys
from pathlib import Path

import bpy
import addon_utils
import numpy as np

PACKAGE, folder = "bl_ext.user_default.shapewright", Path(sys.argv[1])
addon_utils.enable(PACKAGE, default_set=True)
bpy.data.batch_remove(list(bpy.data.objects))
ops, record = bpy.ops.shapewright, {}


def module(name):
    return importlib.import_module(f"{PACKAGE}.addon.{name}")


def command(*words):
    return module("cli").main(list(map(str, words)))


ops.sample(count=1, seed=1, style="slat_back")
np.save(folder / "chair.npy", [vertex.co for vertex in bpy.context.object.data.vertices])
device = module("blender.settings").last_run[0].runtime.device
record["device"], record["passed over"] = device.name, device.passed_over
record["c++"] = module("runtime.library")._cpp_version()
record["operators"] = [
    *ops.toggle_part(part="arms"),
    *ops.set_dimensions(height=0.9),
    *ops.reroll(),
    *ops.export_collection(directory=str(folder / "exported")),
    *ops.from_picture(filepath=str(folder / "photo.jpg")),
    *ops.place_seeds(),
    *ops.from_seeds(),
]
record["commands"] = [
    command("complete", folder / "broken.stl", "--out", folder / "椅子.glb"),
    command("from-image", folder / "photo.jpg", "--out", folder / "椅子.obj"),
    command("check", "--count", 5),
]
for name, kind in module("batches.formats").FORMATS.items():
    words = ["--count", kind.chunk + 1, "--workers", 2, "--pixels", 32, "--detail", "low"]
    record[name] = command("generate", "--format", name, *words, "--out", folder / f"{name} é")
(folder / "record.json").write_text(json.dumps(record))
