"""Time every feature through the operators, the command line and Python, on each device present.

--peer takes a command that times another generator and prints {"ms_per_chair": ...}.
--patience leaves out any batch that would take longer, and says so. Under 100 seconds, it also
leaves out meshes of a million triangles, and edits among 1,000 chairs in place of 10,000.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import bpy
import batch_times
import edit_times
import scene_times
from batch_times import Row

import shapewright.blender
from shapewright import ShapewrightError
from shapewright.model.loading import load_model
from shapewright.runtime.cores import cores
from shapewright.runtime.providers import DEVICES

PARTS = ("start", "scene", "detail", "edits", "among", "files", "memory")
START = """
import json, time, bpy
began = time.perf_counter()
import shapewright.blender
shapewright.blender.register()
enabled = time.perf_counter()
bpy.context.window_manager.shapewright_device = {device!r}
bpy.ops.shapewright.sample(count=1)
print(json.dumps({{"enable": enabled - began, "first": time.perf_counter() - enabled}}), flush=True)
"""


def printed(command: list[str], **variables: str) -> dict[str, float]:
    environment = os.environ | variables
    output = subprocess.run(command, capture_output=True, text=True, env=environment).stdout
    return dict(json.loads(next(line for line in output.splitlines() if line.startswith("{"))))


def starting(device: str, folder: Path) -> Iterator[Row]:
    """After a first start, at which Python compiles the add-on and keeps the result."""
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "compiled")}
    words = [sys.executable, "-c", START.format(device=device)]
    _, *runs = (printed(words, **cached) for _ in range(4))
    for key, title in (("enable", "Enable the add-on"), ("first", "The first chair, with loading")):
        yield Row(title, "operator", 1, 1000 * statistics.median(run[key] for run in runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="COMMAND")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--patience", type=float, default=200, metavar="SECONDS")
    args = parser.parse_args()
    peer = printed(shlex.split(args.peer))["ms_per_chair"] if args.peer else 0
    print(f"{cores()} cores." + f" The peer takes {peer:.0f} ms a chair." * bool(peer))
    shapewright.blender.register()
    for device in DEVICES[1:]:
        try:
            title = load_model("chair", device).runtime.device.title
        except ShapewrightError:
            continue
        report(device, title, args.only, peer, args.patience)


def report(device: str, title: str, only: list[str], peer: float, patience: float) -> None:
    columns = "ms each | Times the peer's speed | Times the bound | Longest freeze, ms"
    print(f"\n| On {title} | Through | Shapes | {columns} |")
    bpy.context.window_manager.shapewright_device = device
    with tempfile.TemporaryDirectory() as name:
        parts = {
            "start": starting(device, Path(name)),
            "scene": chain(batch_times.scenes(device), batch_times.samples(device, patience)),
            "detail": scene_times.details(device),
            "edits": edit_times.edits(device, Path(name), patience),
            "among": edit_times.among(device, patience),
            "files": batch_times.files(device, Path(name), patience),
        }
        for row in (row for part, rows in parts.items() if part in only for row in rows):
            ratios = (row.each and peer / row.each, row.baseline and row.each / row.baseline)
            figures = row.each, *ratios, getattr(row, "freeze", 0)
            cells = [f"{x:,.{2 if x < 10 else 0}f}" if x else "" for x in figures]
            print(
                f"| {row.work} | {row.through} | {row.count:,} | {' | '.join(cells)} |", flush=True
            )
        if "memory" in only:
            few, many = (batch_times.peak_memory(device, Path(name), n) for n in (1000, 100_000))
            print(f"Peak memory: {few:.0f} MB for 1,000 GLB files, {many:.0f} MB for 100,000.")


if __name__ == "__main__":
    main()
