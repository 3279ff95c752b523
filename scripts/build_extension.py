"""Build the extension's zip for each platform and Python, with its wheels inside."""

import argparse
import importlib.util
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from shapewright.pictures import backbone, downloading

ROOT = Path(__file__).resolve().parent.parent
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "windows-arm64": ("win_arm64",),
    "macos-arm64": ("macosx_14_0_arm64",),
}
# For each Python, the first Blender that has it and the first that does not. Blender 4.2.0 takes
# any Python's wheels from a zip, so each has its own. Debian builds Blender on other Pythons.
BLENDERS = {"3.11": ("4.2.0", "5.1.0"), "3.13": ("5.1.0", "")}
WITH_CUDA = ("linux-x64", "windows-x64")
VARIANTS = ("standard", "cuda")
MOST_BYTES = 150_000_000  # of a standard zip
# Blender brings numpy. The last three are what onnxruntime needs of all that it declares.
WHEELS = (
    "filelock",
    "manifold3d",
    "pillow",
    "threadpoolctl",
    "trimesh",
    "flatbuffers",
    "packaging",
    "protobuf",
)


@dataclass(frozen=True)
class Zip:
    platform: str
    python: str
    cuda: bool
    blenders: tuple[str, str]

    @property
    def runtime(self) -> list[str]:
        """No later one, nor the WebGPU plug-in, loads beside those Blenders' C++ runtime."""
        if (self.platform, self.python) == ("windows-x64", "3.11"):
            return ["onnxruntime-gpu==1.20.2" if self.cuda else "onnxruntime-directml==1.20.1"]
        return ["onnxruntime-gpu" if self.cuda else "onnxruntime", "onnxruntime-ep-webgpu"]

    @property
    def name(self) -> str:
        first, after = (version.split(".")[:2] for version in self.blenders)
        last = f"{after[0]}.{int(after[1]) - 1}" if after[1:] else "later"
        blenders = f"blender-{'.'.join(first)}-{'to' if after[1:] else 'and'}-{last}"
        return f"{self.platform}-{blenders}{'-cuda' * self.cuda}"


def blender_ext() -> Path:
    """Blender's own builder and validator, which the bpy wheel holds."""
    spec = importlib.util.find_spec("bpy")
    assert spec is not None, "install the bpy wheel"
    return next(Path(str(spec.origin)).parent.rglob("bl_pkg/cli/blender_ext.py"))


def download(kind: Zip, folder: Path) -> None:
    options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={kind.python}"]
    options += [f"--platform={tag}" for tag in PLATFORMS[kind.platform]]
    command = [sys.executable, "-m", "pip", "download", *options, f"--dest={folder}"]
    subprocess.run([*command, *kind.runtime, *WHEELS], check=True)


def add_image_model(source: Path) -> None:
    """Its weights and their licence, in place of the code that fetches them."""
    downloading.download(graphs := source / "addon" / "runtime" / "graphs")
    licence = (graphs / backbone.FILE).with_suffix(".LICENSE.txt")
    shutil.copy(ROOT / "licences" / "Apache-2.0.txt", licence)
    (source / "addon" / "pictures" / "downloading.py").unlink()


def check(target: Path, most_bytes: float) -> None:
    """What Blender's validator does not notice."""
    with zipfile.ZipFile(target) as packed:
        listed = tomllib.loads(packed.read("blender_manifest.toml").decode())["wheels"]
        wheels = {f"./{name}" for name in packed.namelist() if name.endswith(".whl")}
    if wheels != set(listed):
        sys.exit(f"{target.name} does not hold the wheels that it lists: {wheels ^ set(listed)}")
    if (size := target.stat().st_size) >= most_bytes:
        sys.exit(f"{target.name} has {size:,} bytes, and the limit is {most_bytes:,}.")


def build(kind: Zip, out: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    target = out / f"shapewright-{tomllib.loads(manifest)['version']}-{kind.name}.zip"
    first, after = kind.blenders
    limits = f'blender_version_min = "{first}"' + f'\nblender_version_max = "{after}"' * bool(after)
    manifest = re.sub(r"blender_version_min = .*", limits, manifest)
    with tempfile.TemporaryDirectory() as name:
        source = Path(name)
        for item in ("addon", "onnx_models"):
            shutil.copytree(ROOT / item, source / item)
        for item in ("__init__.py", "LICENSE"):
            shutil.copy(ROOT / item, source)
        add_image_model(source)
        download(kind, source / "wheels")
        wheels = sorted(f"./wheels/{path.name}" for path in (source / "wheels").iterdir())
        head = (
            f"platforms = {json.dumps([kind.platform])}\nwheels = {json.dumps(wheels, indent=2)}\n"
        )
        (source / "blender_manifest.toml").write_text(head + manifest, encoding="utf-8")
        out.mkdir(parents=True, exist_ok=True)
        tool = [sys.executable, str(blender_ext())]
        subprocess.run(
            [*tool, "build", f"--source-dir={source}", f"--output-filepath={target}"], check=True
        )
    subprocess.run([*tool, "validate", str(target)], check=True)
    check(target, math.inf if kind.cuda else MOST_BYTES)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platforms", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--pythons", nargs="+", default=list(BLENDERS))
    parser.add_argument("--first-blender", metavar="X.Y.Z", help="for a Blender on another Python")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    if not args.first_blender and (others := set(args.pythons) - BLENDERS.keys()):
        parser.error(f"no official Blender has Python {min(others)}; give --first-blender")
    for platform, python, variant in product(args.platforms, args.pythons, args.variants):
        if variant == "standard" or platform in WITH_CUDA:
            blenders = (args.first_blender, "") if args.first_blender else BLENDERS[python]
            build(Zip(platform, python, variant == "cuda", blenders), args.out.resolve())


if __name__ == "__main__":
    main()
