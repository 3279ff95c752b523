"""Build the extension's zip for each platform, with its wheels inside."""

import argparse
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_14_0_arm64",),
}
OFFICIAL_PYTHONS = ("3.11", "3.13")
# Blender brings numpy. The last three are what onnxruntime declares that it needs.
WHEELS = (
    "onnxruntime",
    "onnxruntime-ep-webgpu",
    "pillow",
    "threadpoolctl",
    "trimesh",
    "flatbuffers",
    "packaging",
    "protobuf",
)


def blender_ext() -> Path:
    """Blender's own builder and validator, which the bpy wheel holds."""
    spec = importlib.util.find_spec("bpy")
    assert spec is not None, "install the bpy wheel"
    return next(Path(str(spec.origin)).parent.rglob("bl_pkg/cli/blender_ext.py"))


def download(platform: str, pythons: list[str], folder: Path) -> None:
    tags = [f"--platform={tag}" for tag in PLATFORMS[platform]]
    for python in pythons:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}"]
        command = [sys.executable, "-m", "pip", "download", *options, *tags, f"--dest={folder}"]
        subprocess.run([*command, *WHEELS], check=True)


def build(platform: str, pythons: list[str], out: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    target = out / f"shapewright-{tomllib.loads(manifest)['version']}-{platform}.zip"
    with tempfile.TemporaryDirectory() as name:
        source = Path(name)
        for item in ("addon", "onnx_models"):
            shutil.copytree(ROOT / item, source / item)
        for item in ("__init__.py", "LICENSE"):
            shutil.copy(ROOT / item, source)
        download(platform, pythons, source / "wheels")
        wheels = sorted(f"./wheels/{path.name}" for path in (source / "wheels").iterdir())
        head = f"platforms = {json.dumps([platform])}\nwheels = {json.dumps(wheels, indent=2)}\n"
        (source / "blender_manifest.toml").write_text(head + manifest, encoding="utf-8")
        out.mkdir(parents=True, exist_ok=True)
        tool = [sys.executable, str(blender_ext())]
        subprocess.run(
            [*tool, "build", f"--source-dir={source}", f"--output-filepath={target}"], check=True
        )
    subprocess.run([*tool, "validate", str(target)], check=True)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platforms", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--pythons", nargs="+", default=list(OFFICIAL_PYTHONS))
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    for platform in args.platforms:
        build(platform, args.pythons, args.out.resolve())


if __name__ == "__main__":
    main()
