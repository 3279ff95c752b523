"""New data that reaches the scene all at once, or not at all."""

from collections.abc import Iterable
from typing import Any, Self

import bpy

from ..errors import ShapewrightError


class Draft:
    """As a context, it takes back all that it made if the work fails or is cancelled."""

    def __init__(self, collections: Iterable[Any]) -> None:
        self.collections = [c for c in collections if not (c.library or c.override_library)]
        if not self.collections:
            raise ShapewrightError(
                "The collection is linked from another file. Choose a local one."
            )
        self._objects: list[Any] = []
        self._made: list[Any] = []
        self._earlier = {*bpy.data.materials, *bpy.data.images}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            fresh = {*bpy.data.materials, *bpy.data.images} - self._earlier
            bpy.data.batch_remove([*self._made, *fresh])

    def drop_unused(self) -> None:
        """Remove the materials and the images that it made, and that nothing uses any more."""
        for blocks in (bpy.data.materials, bpy.data.images):
            bpy.data.batch_remove([b for b in blocks if not (b.users or b in self._earlier)])

    def keep(self, block: Any) -> Any:
        self._made.append(block)
        return block

    def discard(self, block: Any) -> None:
        self._made.remove(block)
        bpy.data.batch_remove([block])

    def add(self, item: Any) -> Any:
        """An object that is to be linked."""
        self._objects.append(self.keep(item))
        return item

    def copy_of(self, target: Any) -> Any:
        made = self.add(target.copy())
        made.data = self.keep(target.data.copy())
        return made

    def link(self, order: Iterable[Any] = ()) -> None:
        """Until now the objects are in no scene, so the viewport has not had to draw them. They
        go in the order of their making, or of their parents in `order`."""
        ranks = {item: rank for rank, item in enumerate(order)}
        self._objects.sort(key=lambda item: ranks.get(item.parent or item, 0))
        for collection in self.collections:
            for item in self._objects:
                collection.objects.link(item)
