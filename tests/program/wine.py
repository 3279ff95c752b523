"""Windows Python with Blender's module, under Wine.

The bpy wheels bring no C++ runtime, while blender.exe loads its own before any add-on does. So
that version lies beside python.exe here, where every library finds it first.
"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
CACHE = ROOT / ".cache" / "windows"
# For each Python, the C++ runtime of the Blenders that have it.
RUNTIMES = {"3.11": "14.29", "3.13": "14.44"}
PYTHONS = {"4.2": "3.11", "4.5": "3.11", "5.0": "3.11", "5.2": "3.13", "5.3": "3.13"}
TEST_TOOLS = ["pytest", "hypothesis", "colorama", "scipy", "rtree", "matplotlib", "networkx"]
TEST_TOOLS += ["psutil", "tqdm"]
# Wine's own C libraries are stand-ins, which lack some of what numpy calls.
NATIVE = "ucrtbase,msvcp140,msvcp140_1,msvcp140_2,msvcp140_atomic_wait,vcruntime140,vcruntime140_1"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def once(folder, make):
    if not (folder / ".ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        make(folder)
        (folder / ".ready").touch()
    return folder


def conda(folder, *packages):
    script = ROOT / "scripts" / "conda_env.sh"
    subprocess.run([script, folder, "--platform", "win-64", *packages], check=True)


def wheels(folder, python, *packages):
    options = ["--platform=win_amd64", f"--python-version={python}", "--only-binary=:all:"]
    # pip also holds each package's Python against its own, which may be older.
    options += ["--ignore-requires-python"] * (python != "3.11")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", folder]
    subprocess.run([*pip, *options, *packages], check=True)


@dataclass(frozen=True)
class Windows:
    blender: str

    @property
    def python(self):
        return PYTHONS[self.blender]

    def _install(self, folder):
        conda(folder, f"python={self.python}")
        runtime = folder / "runtime"
        conda(runtime, "--no-deps", f"vc14_runtime={RUNTIMES[self.python]}")
        for library in runtime.glob("*.dll"):
            for place in (folder, folder / "Library" / "bin"):
                (place / library.name).unlink(missing_ok=True)  # it may be a link into the cache
            shutil.copy(library, folder)
        shutil.rmtree(runtime)
        packages = folder / "Lib" / "site-packages"
        numpy = "numpy<2" if self.python == "3.11" else "numpy"
        wheels(packages, self.python, f"bpy=={self.blender}.*", numpy, *TEST_TOOLS)
        for ours in packages.glob("[Pp]illow*"):  # matplotlib's; the zip must bring its own
            shutil.rmtree(ours)
        shutil.rmtree(packages / "PIL")

    def command(self, *words):
        folder = once(CACHE / f"blender-{self.blender}", self._install)
        debian = [ROOT / "scripts" / "in_debian.sh", "wine", "trixie", "wine,wine64"]
        return list(map(str, [*debian, "wine", folder / "python.exe", *words]))

    def run(self, *words, **variables):
        environment = {key: value for key, value in os.environ.items() if key != "TMPDIR"} | {
            "WINEPREFIX": str(CACHE / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": f"mscoree,mshtml,winedbg.exe=;{NATIVE}=n,b",
            "XDG_RUNTIME_DIR": "/tmp",
            "LANG": "C.UTF-8",
        }
        return subprocess.run(
            self.command(*words),
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=1500,
        )
