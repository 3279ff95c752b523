"""A run's folder: whose it is, and which shapes it has. Shards on other machines may share it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from ..errors import ShapewrightError
from ..files.atomic import write_whole
from .job import RECORD, Files

MANIFEST = "manifest.jsonl"
_SHAPES = re.compile(r"\d{6,}([.-].*)?")
_PARTIAL = re.compile(r"\.(\d{6,})[.-].*\.partial")
LONGEST_LINE = 1 << 16


class Folder:
    def __init__(self, path: Path, run: dict[str, object], shared: Files) -> None:
        """Refuses a folder in which this run would overwrite or mix with other work."""
        self.path, text = path, json.dumps(run, indent=2) + "\n"
        # Appending alone is not atomic on a network drive.
        self._lock = FileLock(path / ".lock")
        self._check(text, shared)
        path.mkdir(parents=True, exist_ok=True)
        with self._lock:
            self._check(text, shared)
            for name, content in ({RECORD: text.encode()} | shared).items():
                if not (path / name).exists():
                    write_whole(path / name, content)

    def _check(self, text: str, shared: Files) -> None:
        record, taken = self.path / RECORD, None
        if not record.exists() and self.path.exists():
            with os.scandir(self.path) as entries:
                names = (entry.name for entry in entries)
                taken = next(
                    (n for n in names if _SHAPES.fullmatch(n) or n in {MANIFEST, *shared}), None
                )
        # Another shard may have begun meanwhile, and it writes the record first.
        if record.exists():
            with suppress(ValueError):
                if json.loads(record.read_bytes()) == json.loads(text):
                    return
            raise ShapewrightError(
                f"{self.path} holds shapes made with other options or another model (see its "
                f"{RECORD}). Choose another folder."
            )
        if taken:
            raise ShapewrightError(f"{self.path / taken} is in the way. Choose another folder.")

    def listed(self, count: int) -> bytearray:
        """Which of the first `count` shapes the manifest has."""
        self.append([])
        listed = bytearray(count)
        with (self.path / MANIFEST).open("rb") as lines:
            for line in lines:
                with suppress(ValueError, LookupError, TypeError):
                    if (index := json.loads(line)["index"]) >= 0:
                        listed[index] = True
        return listed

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
