"""Hand a run's missing shapes to workers, and list each in the manifest once it is whole."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from pathlib import Path

from ..errors import ShapewrightError
from ..inference.sampling import Request
from ..model.decoding import runtime_for
from ..model.former import whereabouts
from ..model.model import Model
from ..runtime.cores import cores
from . import workers as pools
from .folder import UNLISTED, WHOLE, Folder
from .formats import FORMATS, WRITERS
from .job import FORMAT, Job, Made, Output, identity, sampler_for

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
) -> Iterator[tuple[Sequence[int], Made]]:
    under_way: deque[tuple[Sequence[int], Callable[[], Made]]] = deque()
    while True:
        for _ in range(workers.depth() - len(under_way)):
            if chunk := list(islice(indices, size)):
                under_way.append((chunk, workers.submit(chunk)))
        if not under_way:
            return
        done, made = under_way.popleft()
        yield done, made()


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

    No file is replaced unless it was cut short. Returns how many shapes had any written.
    """
    request = request.settled(model.description)
    allowed = cores() if workers is None else min(workers, cores())
    _check(count, output, shard, allowed, dask)
    if path.suffix[1:].lower() in {kind.suffix for kind in FORMATS.values()} and not path.is_dir():
        raise ShapewrightError(f"{path} names a file. Give a folder, and the format as an option.")
    # What cannot be made at all is refused before the folder is touched.
    next(sampler_for(model, request, extras=output.extras).shapes([shard[0]]))
    for name in model.description.textures:
        model.texture(name)
    # A cluster's machines each choose their own device.
    kind = FORMATS[output.format]
    device = "auto" if dask else runtime_for(model, kind.chunk).device.name
    job = Job(model.reference, model.description.version, device, request, output, path.resolve())
    # A switch that is off is left out, so that the records of older runs still match.
    used = {name: value for name in ("format", *kind.options) if (value := getattr(output, name))}
    record = identity(job, model) | {"request": request.to_json(), "output": used}
    folder, ours = (
        Folder(
            job.folder, record, count, kind.shared(model, job), partial(whereabouts, model.folder)
        ),
        range(shard[0], count, shard[1]),
    )
    states = folder.states(ours, kind.suffix)
    done, written, total = 0, 0, len(ours) - states.count(WHOLE)
    if not total:
        return 0

    def work(workers: AbstractContextManager[pools.Workers], due: set[int]) -> None:
        nonlocal done, written
        wanted = compress(ours, (state in due for state in states))
        with workers as pool:
            for indices, made in _in_turn(pool, wanted, kind.chunk):
                rows = zip(map(ours.index, indices), made, strict=True)
                folder.append([line for row, (line, _) in rows if states[row] == UNLISTED])
                for index in indices:
                    states[ours.index(index)] = WHOLE
                done, written = done + len(made), written + sum(wrote for _, wrote in made)
                if progress:
                    progress(done, total)

    def make(job: Job, due: set[int]) -> None:
        hired = min(allowed, -(-sum(map(states.count, due)) // kind.chunk))
        # Each worker takes some of a GPU's memory, and only trying shows how many have room.
        while not dask and device != "cpu" and hired > 1:
            with suppress(pools.NoRoomError):
                work(pools.local(job, hired, allowed // hired), due)
                return
            hired //= 2
        if hired:
            work(
                pools.on_dask(job, dask) if dask else pools.local(job, hired, allowed // hired), due
            )

    try:
        make(replace(job, format=1), {1})
        make(job, {UNLISTED, FORMAT})
    finally:
        folder.sweep(ours)
    return written
