"""A folder of finished stages, from which an interrupted run goes on."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch

from shapewright.files.atomic import replacing

T = TypeVar("T")


def source_digest(*names: str) -> bytes:
    """Of the code in those packages and files, to tell a run's checkpoints from other code's."""
    roots = (Path(__file__).parent / name for name in names)
    paths = sorted(p for root in roots for p in (root.rglob("*.py") if root.is_dir() else [root]))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


class Checkpoints:
    """Stages are pickled, so resume only from a folder of your own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def load(self, stage: str) -> Any:
        path = self.folder / f"{stage}.pt"
        return torch.load(path, weights_only=False, map_location="cpu") if path.exists() else None

    def save(self, stage: str, value: object) -> None:
        with replacing(self.folder / f"{stage}.pt") as path:
            torch.save(value, path)

    def stage(self, name: str, compute: Callable[[], T]) -> T:
        value: T | None = self.load(name)
        if value is None:
            self.save(name, value := compute())
        return value
