"""Where shapes are made: in this process, in others on this machine, or on a Dask cluster.

Local workers are plain processes on pipes. Unlike `multiprocessing`'s they can be Blender itself,
need no threads, never run the caller's script again, and stop when their parent is killed.
"""

from __future__ import annotations

import importlib.util
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import IO, TypeAlias

import filelock

from ..errors import EXPECTED, IN_ZIP, ShapewrightError, explained
from ..runtime.sessions import DeviceError
from .formats import WRITERS
from .job import Job, Made, Writer, write

# Starts on some shapes, and returns a function that waits for them.
Submit: TypeAlias = Callable[[Sequence[int]], Callable[[], Made]]
_REPLY = b"shapewright:"  # Blender prints things of its own


class NoRoomError(ShapewrightError):
    """A local worker died, or its device failed. Fewer of them may succeed."""


@dataclass(frozen=True)
class Workers:
    submit: Submit
    depth: Callable[[], int]  # how many chunks to keep under way


def serve(writers: Mapping[str, Writer]) -> None:
    """A worker's life. Its first line is the job, and each later one some indices to answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    lines = (line for line in sys.stdin.buffer if line.endswith(b"\n"))
    with suppress(OSError, StopIteration), replies:  # the parent has gone
        job = Job.from_json(next(lines))
        for line in lines:
            try:
                reply: dict[str, object] = {"made": write(job, writers, json.loads(line))}
            except EXPECTED as error:
                reply = {"error": explained(error), "device": isinstance(error, DeviceError)}
            replies.write(b"\n" + _REPLY + json.dumps(reply).encode() + b"\n")
            replies.flush()


def _send(pipe: IO[bytes], line: str) -> None:
    with suppress(OSError):  # a worker that has died is reported by its reply
        pipe.write(line.encode() + b"\n")
        pipe.flush()


def _reply(pipe: IO[bytes]) -> Made:
    for line in pipe:
        if line.startswith(_REPLY) and line.endswith(b"\n"):
            reply = json.loads(line[len(_REPLY) :])
            if "error" in reply:
                raise (NoRoomError if reply["device"] else ShapewrightError)(reply["error"])
            return list(reply["made"])
    raise NoRoomError(
        "A worker stopped. Unless it said why above, it was killed, perhaps for lack of memory."
    )


def _python_running(module: str) -> list[str]:
    """A zip's package and wheels are on the path only of a process that has enabled it."""
    if not IN_ZIP:
        return [sys.executable, "-P", "-m", f"shapewright.{module}"]
    package, wheels = (Path(file).parent.parent for file in (__file__, filelock.__file__))
    script = "import runpy, sys; sys.path[:0] = sys.argv[2:]; "
    script += "runpy.run_module(sys.argv[1], run_name='__main__')"
    words = [f"{package.name}.{module}", str(package.parent), str(wheels)]
    return [sys.executable, "-P", "-c", script, *words]


def command_for(file_format: str) -> list[str]:
    """What starts a worker. In the Blender program that is Blender again, with the add-on."""
    app = getattr(sys.modules.get("bpy"), "app", None)
    if app and file_format == "usd" and not app.build_options.usd:
        raise ShapewrightError(f"This Blender was built without {file_format}. Use another.")
    if IN_ZIP and app and app.binary_path:  # the bpy module has none
        return [app.binary_path, "--background", "--command", "shapewright", "worker"]
    if file_format in WRITERS:
        return _python_running("batches.workers")
    if not app and not importlib.util.find_spec("bpy"):
        raise ShapewrightError(
            f"The format {file_format} needs Blender. Use `blender --background --command "
            "shapewright`, or install the bpy module."
        )
    return _python_running("blender.writers")


@contextmanager
def local(job: Job, count: int, threads: int) -> Iterator[Workers]:
    """Blender's formats always get a process of their own, which leaves the user's scene alone."""
    if count == 1 and job.output.format in WRITERS:
        yield Workers(lambda indices: partial(write, job, WRITERS, indices), lambda: 1)
        return
    limits = {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
    with ExitStack() as stack:
        pipes = []
        for _ in range(count):
            process = subprocess.Popen(
                command_for(job.output.format),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | limits,
            )
            stack.callback(_stop, process)
            assert process.stdin is not None
            assert process.stdout is not None
            pipes.append((process.stdin, process.stdout))
        for jobs, _ in pipes:
            _send(jobs, job.to_json())
        turns = cycle(pipes)

        def submit(indices: Sequence[int]) -> Callable[[], Made]:
            jobs, replies = next(turns)
            # This must fit the 4 kB of a Windows pipe, while the worker waits to reply.
            _send(jobs, json.dumps(list(indices)))
            return partial(_reply, replies)

        yield Workers(submit, lambda: 2 * count)
        for jobs, _ in pipes:
            jobs.close()
        for _, replies in pipes:  # so that Blender has time to remove its temporary folder
            replies.read()


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


def _write_on_dask(job: Job, indices: Sequence[int]) -> Made:
    return write(job, WRITERS, indices)


@contextmanager
def on_dask(job: Job, address: str) -> Iterator[Workers]:
    """Dask gives a dead worker's shapes to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise ShapewrightError("A cluster needs Dask: pip install 'shapewright[dask]'.") from error
    with Client(address, set_as_default=False) as client:

        def submit(indices: Sequence[int]) -> Callable[[], Made]:
            result: Callable[[], Made] = client.submit(
                _write_on_dask, job, indices, pure=False
            ).result
            return result

        try:
            yield Workers(submit, lambda: 4 * max(sum(client.nthreads().values()), 1))
        except KilledWorker as error:
            raise ShapewrightError(f"The cluster's workers keep dying: {error}") from error


if __name__ == "__main__":
    serve(WRITERS)
