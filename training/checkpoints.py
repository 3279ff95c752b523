"""A folder of finished stages, from which an interrupted run goes on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch

from shapewright.files.atomic import replacing

T = TypeVar("T")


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
