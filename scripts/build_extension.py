"""Build the extension's zip for each platform, with its wheels inside."""

import argparse
import importlib.util
import json
import math
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_14_0_arm64",),
}
WITH_CUDA = ("linux-x64", "windows-x64")
VARIANTS = ("standard", "cuda")
MOST_BYTES = 100_000_000  # of a standard zip
OFFICIAL_PYTHONS = ("3.11", "3.13")
# Blender brings numpy. The last three are what onnxruntime declares that it needs.
WHEELS = (
    "onnxruntime-ep-webgpu",
    "filelock",
    "manifold3d",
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


def download(platform: str, pythons: list[str], cuda: bool, folder: Path) -> None:
    tags = [f"--platform={tag}" for tag in PLATFORMS[platform]]
    for python in pythons:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}"]
        command = [sys.executable, "-m", "pip", "download", *options, *tags, f"--dest={folder}"]
        subprocess.run(
            [*command, "onnxruntime-gpu" if cuda else "onnxruntime", *WHEELS], check=True
        )


def check(target: Path, most_bytes: float) -> None:
    """What Blender's validator does not notice."""
    with zipfile.ZipFile(target) as packed:
        listed = tomllib.loads(packed.read("blender_manifest.toml").decode())["wheels"]
        wheels = {f"./{name}" for name in packed.namelist() if name.endswith(".whl")}
    if wheels != set(listed):
        sys.exit(f"{target.name} does not hold the wheels that it lists: {wheels ^ set(listed)}")
    if (size := target.stat().st_size) >= most_bytes:
        sys.exit(f"{target.name} has {size:,} bytes, and the limit is {most_bytes:,}.")


def build(platform: str, pythons: list[str], cuda: bool, out: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    target = (
        out / f"shapewright-{tomllib.loads(manifest)['version']}-{platform}{'-cuda' * cuda}.zip"
    )
    with tempfile.TemporaryDirectory() as name:
        source = Path(name)
        for item in ("addon", "onnx_models"):
            shutil.copytree(ROOT / item, source / item)
        for item in ("__init__.py", "LICENSE"):
            shutil.copy(ROOT / item, source)
        download(platform, pythons, cuda, source / "wheels")
        wheels = sorted(f"./wheels/{path.name}" for path in (source / "wheels").iterdir())
        head = f"platforms = {json.dumps([platform])}\nwheels = {json.dumps(wheels, indent=2)}\n"
        (source / "blender_manifest.toml").write_text(head + manifest, encoding="utf-8")
        out.mkdir(parents=True, exist_ok=True)
        tool = [sys.executable, str(blender_ext())]
        subprocess.run(
            [*tool, "build", f"--source-dir={source}", f"--output-filepath={target}"], check=True
        )
    subprocess.run([*tool, "validate", str(target)], check=True)
    check(target, math.inf if cuda else MOST_BYTES)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platforms", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--pythons", nargs="+", default=list(OFFICIAL_PYTHONS))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    for platform in args.platforms:
        for variant in args.variants:
            if variant == "standard" or platform in WITH_CUDA:
                build(platform, args.pythons, variant == "cuda", args.out.resolve())


if __name__ == "__main__":
    main()
