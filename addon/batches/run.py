"""Hand a run's missing shapes to workers, and list each in the manifest once it is whole."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from itertools import compress, islice
from pathlib import Path

from ..errors import ShapewrightError
from ..model import Model
from ..runtime import cores
from ..sampling import Request
from . import workers as pools
from .folder import Folder
from .formats import FORMATS, WRITERS
from .job import Job, Output, identity, sampler_for

MOST_FILES = 10_000_000


def _check(count: int, output: Output, shard: tuple[int, int], workers: int, dask: str) -> None:
    if not 1 <= count <= MOST_FILES:
        raise ShapewrightError(f"The count must be from 1 to {MOST_FILES:,}, not {count}.")
    if not 0 <= shard[0] < shard[1]:
        raise ShapewrightError(f"There is no shard {shard[0]}/{shard[1]}: shards count from 0.")
    if workers < 1:
        raise ShapewrightError(f"There must be 1 worker or more, not {workers}.")
    if output.format not in FORMATS:
        raise ShapewrightError(f"No format {output.format!r}. Choose from: {', '.join(FORMATS)}.")
    if dask and output.format not in WRITERS:
        raise ShapewrightError(f"The format {output.format} needs Blender. Use shards, not Dask.")
    output.check()
    pools.command_for(output.format)


def _in_turn(
    workers: pools.Workers, indices: Iterator[int], size: int
) -> Iterator[tuple[Sequence[int], list[str]]]:
    under_way: deque[tuple[Sequence[int], Callable[[], list[str]]]] = deque()
    while True:
        for _ in range(workers.depth() - len(under_way)):
            if chunk := list(islice(indices, size)):
                under_way.append((chunk, workers.submit(chunk)))
        if not under_way:
            return
        done, lines = under_way.popleft()
        yield done, lines()


def run(
    model: Model,
    request: Request,
    output: Output,
    path: Path,
    count: int,
    shard: tuple[int, int] = (0, 1),
    workers: int | None = None,
    dask: str = "",
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Write shapes 0 to `count` - 1, or every Nth of them from I for the shard (I, N).

    Shapes that the folder has already are left as they are. Returns how many were written.
    """
    allowed = cores() if workers is None else min(workers, cores())
    _check(count, output, shard, allowed, dask)
    if path.suffix[1:].lower() in {kind.suffix for kind in FORMATS.values()} and not path.is_dir():
        raise ShapewrightError(f"{path} names a file. Give a folder, and the format as an option.")
    # What cannot be made at all is refused before the folder is touched.
    next(sampler_for(model, request).shapes([shard[0]]))
    for name in model.description.textures:
        model.texture(name)
    # A cluster's machines each choose their own device.
    device, kind = "auto" if dask else model.runtime.device.name, FORMATS[output.format]
    job = Job(model.reference, model.description.version, device, request, output, path.resolve())
    used = {name: getattr(output, name) for name in ("format", *kind.options)}
    record = identity(job, model) | {"request": asdict(request), "output": used}
    folder, ours = (
        Folder(job.folder, record, count, kind.shared(model)),
        range(shard[0], count, shard[1]),
    )
    listed = folder.listed(count)
    wanted = bytearray(not (listed[i] and folder.has(f"{i:06}.{kind.suffix}")) for i in ours)
    done, total = 0, sum(wanted)
    if not total:
        return 0

    def work(workers: AbstractContextManager[pools.Workers]) -> None:
        nonlocal done
        with workers as pool:
            for indices, lines in _in_turn(pool, compress(ours, wanted), kind.chunk):
                folder.append(
                    [line for i, line in zip(indices, lines, strict=True) if not listed[i]]
                )
                for index in indices:
                    wanted[ours.index(index)] = False
                done += len(indices)
                if progress:
                    progress(done, total)

    hired = min(allowed, -(-total // kind.chunk))
    try:
        # Each worker takes some of a GPU's memory, and only trying shows how many have room.
        while not dask and device != "cpu" and hired > 1:
            with suppress(pools.NoRoomError):
                work(pools.local(job, hired, allowed // hired))
                return total
            hired //= 2
        work(pools.on_dask(job, dask) if dask else pools.local(job, hired, allowed // hired))
    finally:
        folder.sweep(ours)
    return total
