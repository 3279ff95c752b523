"""A run's folder: whose it is, and which shapes it has. Shards on other machines may share it."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..errors import ShapewrightError
from ..files.atomic import write_whole
from .damage import may_be_damaged, restore
from .job import FORMAT, RECORD, Files

MANIFEST, LOCK = "manifest.jsonl", ".lock"
_SHAPES = re.compile(r"(\d{6,})([.-].*)?")
_PARTIAL = re.compile(r"\.(\d{6,})[.-].*\.partial")
LONGEST_LINE = 1 << 16
# What is known of a shape; between these, the format of the line that lists a damaged one.
UNLISTED, WHOLE = 0, 255


def _differences(ours: Any, theirs: Any) -> list[str]:
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return [""] * (ours != theirs)
    keys = ours | theirs
    return [name or k for k in keys for name in _differences(ours.get(k), theirs.get(k))]


class Folder:
    def __init__(
        self,
        path: Path,
        run: dict[str, object],
        count: int,
        shared: Files,
        whereabouts: Callable[[str], str],
    ) -> None:
        """Refuses a folder in which this run would overwrite or mix with other work. `whereabouts`
        says where to get another version of the model."""
        self._whereabouts = whereabouts
        self.path, self._run, self._shared = path, json.loads(json.dumps(run)), shared
        # Appending alone is not atomic on a network drive.
        self._lock = FileLock(path / LOCK)
        if not ((path / RECORD).exists() and (path / MANIFEST).exists()):
            # Someone else's folder must not get even a lock.
            try:
                self._claimed(count)
            except ShapewrightError:  # unless a shard began meanwhile, which has left its record
                self._claimed(count)
        path.mkdir(parents=True, exist_ok=True)
        with self._lock:
            if self._claimed(count) < count:
                write_whole(path / RECORD, json.dumps(run | {"count": count}, indent=2).encode())
            for name, content in ({MANIFEST: b""} | shared).items():
                (path / name).parent.mkdir(exist_ok=True)
                restore(path / name, content)

    def _claimed(self, count: int) -> int:
        """How many shapes' names are this run's already. Files of any other are the user's."""
        claimed, others = 0, {MANIFEST, *(name.partition("/")[0] for name in self._shared)}
        if (record := self.path / RECORD).exists():
            try:
                claimed = int((theirs := json.loads(record.read_bytes())).pop("count"))
                theirs["format"] = max(theirs["format"], FORMAT)  # each line has its own
                differences = _differences(self._run, theirs)
            except (ValueError, LookupError, TypeError, AttributeError):
                differences = [RECORD]
            if differences[:1] == ["model_version"]:
                raise ShapewrightError(
                    f"{self.path} holds a run with another model_version. Choose another folder, "
                    f"or give {self._whereabouts(theirs.get('model_version'))} as the model."
                )
            if differences:
                raise ShapewrightError(
                    f"{self.path} holds a run with another {differences[0]}. Choose another folder."
                )
            # Without the manifest, nothing says that the files here are this run's.
            claimed, others = claimed * (self.path / MANIFEST).exists(), set()
        if claimed < count and self.path.exists():
            with os.scandir(self.path) as entries:
                for entry in entries:
                    shape = _SHAPES.fullmatch(entry.name)
                    if entry.name in others or (shape and int(shape[1]) >= claimed):
                        raise ShapewrightError(
                            f"{entry.path} is in the way. Choose another folder."
                        )
        return claimed

    def _is_whole(self, main: Path, sizes: dict[str, float] | None) -> bool:
        """`sizes` are those of the shape's files, which a line of the manifest may not give."""
        if sizes is None and main.suffix == ".json":  # a render takes too long to make and compare
            views = json.loads(main.read_bytes())["views"]
            sizes = {view[kind]: math.inf for view in views for kind in ("image", "parts")}
            sizes |= {view["depth"]: 1 for view in views} | {main.name: 1}
        sizes = sizes or {main.name: math.inf}
        return not any(may_be_damaged(self.path / name, size) for name, size in sizes.items())

    def states(self, ours: range, suffix: str) -> bytearray:
        """What the manifest and the files say of each of those shapes."""
        self.append([])
        states = bytearray(len(ours))
        with (self.path / MANIFEST).open("rb") as lines:
            for line in lines:
                with suppress(ValueError, LookupError, TypeError, AttributeError, OSError):
                    if type(index := (entry := json.loads(line))["index"]) is int:
                        states[row := ours.index(index)] = 1 if entry.get("format") == 1 else FORMAT
                        if self._is_whole(self.path / f"{index:06}.{suffix}", entry.get("files")):
                            states[row] = WHOLE
        return states

    def append(self, lines: Sequence[str]) -> None:
        """A line that a kill or a full disk cut short is taken out first."""
        with self._lock, (self.path / MANIFEST).open("a+b") as file:
            start = file.seek(max(file.seek(0, os.SEEK_END) - LONGEST_LINE, 0))
            file.truncate(start + file.read().rfind(b"\n") + 1)
            file.write("".join(f"{line}\n" for line in lines).encode())

    def sweep(self, ours: range) -> None:
        """Remove what killed workers left of those shapes."""
        with os.scandir(self.path) as entries:
            for entry in entries:
                if (found := _PARTIAL.fullmatch(entry.name)) and int(found[1]) in ours:
                    Path(entry).unlink(missing_ok=True)
