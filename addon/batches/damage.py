"""Tell a file that was cut short from one that its owner has edited. Only the first is replaced."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..files.atomic import write_whole

_ZIP, _XML = (b"PK\3\4", b"PK\5\6"), b"<?xml version='1.0' encoding='utf-8'?>\n"
# How a file of each kind begins, and what marks its end, whoever wrote it.
_ENDS = {
    ".npz": _ZIP,
    ".usdz": _ZIP,
    ".urdf": (_XML + b"<robot", b"</robot>"),
    ".xml": (_XML + b"<mujoco", b"</mujoco>"),
    ".png": (b"\x89PNG", b"IEND"),
    ".fbx": (b"Kaydara FBX Binary", bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")),
    ".blend": (bytes.fromhex("28b52ffd"), bytes.fromhex("b1ea928f")),  # seekable Zstandard
}


def _lacks_its_end(path: Path) -> bool | None:
    """None, if its format does not say where it ends."""
    if path.suffix == ".glb":
        with path.open("rb") as file:
            head = file.read(12)
        stated = max(int.from_bytes(head[8:], "little"), 12)
        return b"glTF".startswith(head[:4]) and path.stat().st_size < stated
    if path.suffix in _ENDS:
        (start, end), content = _ENDS[path.suffix], path.read_bytes()
        return start.startswith(content[: len(start)]) and content.rfind(end) < 0
    return None


def may_be_damaged(path: Path, written: float = math.inf) -> bool:
    """Whether it is gone, or may have been cut short since it was `written` bytes long."""
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        return True
    return size < written and _lacks_its_end(path) is not False


def restore(path: Path, content: bytes) -> bool:
    """Write the file if it is gone or was cut short, and say whether that was so."""
    with suppress(FileNotFoundError):
        size = path.stat().st_size
        is_its_start = size < len(content) and content.startswith(path.read_bytes())
        if not (is_its_start or _lacks_its_end(path)):
            return False
    write_whole(path, content)
    return True


def restore_all(root: Path, files: Mapping[str, bytes]) -> bool:
    """`restore` one shape's files, by their paths from the `root`. Says whether it wrote any."""
    new, written = set(), False
    for folder in {name.rpartition("/")[0] for name in files} - {""}:
        with suppress(FileExistsError):
            (root / folder).mkdir(parents=True)
            new.add(folder)
    for name, content in files.items():
        if name.rpartition("/")[0] in new:
            # Nothing is there to lose, and a mesh that a kill cuts short is restored later.
            # Looking first and renaming afterwards would take longer than a small file's writing.
            (root / name).write_bytes(content)
            written = True
        else:
            written |= restore(root / name, content)
    return written
