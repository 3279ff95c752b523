"""Check every graph on each device that can run it: parity with the CPU, and speed."""

from __future__ import annotations

import platform
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import __version__
from .arrays import Floats
from .geometry.nearest import nearest
from .inference.sampling import Request, Sampler
from .model.decoder import DECODERS
from .model.decoding import batches, decode_parts, queue_parts
from .model.description import Arrangement
from .model.loading import load_model
from .model.model import Model
from .model.surfaces import comparable
from .model.wiring import LINKS
from .pictures import backbone
from .pictures.mask_model import mask_model_of
from .runtime.cores import one_thread
from .runtime.library import onnxruntime
from .runtime.providers import gpus
from .runtime.sessions import PLAIN_GRAPHS, DeviceError, Runtime, plain_runtime

# The most that each result may differ from the CPU's: in metres, in probability, and as they are.
TOLERANCES = {"vertices": 1e-4, "distances": 1e-4, "UVs": 1e-3}
TOLERANCES |= dict.fromkeys(("normals", "mask model", "features"), 1e-2)
EXTRAS = tuple(LINKS)
Batches: TypeAlias = list[tuple[list[Arrangement], Floats]]


class _Work(NamedTuple):
    title: str
    run: Callable[[], Any]
    target: int = 0  # times one core's speed, for a graphics card


def _clouds() -> tuple[Floats, Floats]:
    points, among = np.random.default_rng(0).random((2, 6000, 3))
    return points, among


def _features(model: Model) -> Callable[[], Floats]:
    colours = np.random.default_rng(0).random((1, backbone.SIDE, backbone.SIDE, 3), np.float32)
    device = model.runtime.device
    runtime = (
        Runtime(PLAIN_GRAPHS, device, 1) if device.name == "cpu" else plain_runtime(device.name)
    )
    return partial(backbone.features, colours, runtime)


def _results(model: Model, count: int) -> Iterator[tuple[str, str, Floats]]:
    for decoder in DECODERS:
        # Enough to fill the largest batch, since a GPU may go wrong only at its limits.
        sampler = Sampler(model, Request(decoder=decoder), EXTRAS)
        every = (
            (shape.positions[::-7].copy(), shape.uvs[::-7].copy(), comparable(shape.normals()))
            for shape in sampler.shapes(range(min(count, 4000)))
        )
        for kind, own in zip(("vertices", "UVs", "normals"), zip(*every, strict=True), strict=True):
            yield decoder, kind, np.concatenate(own)
    yield "nearest", "distances", nearest(*_clouds(), model.runtime.device.name)[1]
    if masks := mask_model_of(model):
        about = masks.description
        known = masks.seeded(dict(zip(about.labels, about.seeds, strict=True)))
        yield "masks", "mask model", masks.infer(known)
    if backbone.has_weights():
        yield "photo", "features", _features(model)()


def _drawn(model: Model, count: int) -> Batches:
    sampler = Sampler(model, Request())
    chosen = ((index, sampler.arrangement(index)) for index in range(count))
    return [
        ([each for _, each in batch], np.array(list(starmap(sampler.latents, batch)), np.float32))
        for batch in batches(model, model.runtime, "vae", chosen, "high")
    ]


def _decode(model: Model, drawn: Batches, extras: tuple[str, ...], *, fetch: bool) -> None:
    """From latents, as sampling does it."""
    decode = decode_parts if fetch else queue_parts
    for batch in drawn:
        decode(model, model.runtime, "vae", *batch, "high", extras)
    # A GPU works through its queue in order, so one small answer waits for all before it.
    one = np.ones((1, 1), np.float32)
    plain_runtime(model.runtime.device.name).run("nearest", {"rows": one, "columns": one})


def _works(model: Model, count: int) -> Iterator[_Work]:
    drawn = _drawn(model, count)
    for what, extras, target in (("vertices", (), 0), ("vertices, UVs and normals", EXTRAS, 20)):
        title = f"decoding the {what} of {count:,} shapes"
        decode = partial(_decode, model, drawn, extras)
        yield _Work(f"{title}, left on the device", partial(decode, fetch=False), target)
        yield _Work(f"{title}, copied back", partial(decode, fetch=True))
    search = partial(nearest, *_clouds(), model.runtime.device.name)
    yield _Work("nearest points, 6,000 by 6,000", search)
    if backbone.has_weights():
        yield _Work("the image model, on a photo", _features(model), 10)


def _milliseconds(work: Callable[[], Any], tries: int = 3) -> tuple[float, float]:
    """In all, and of that, what this thread spent working and not waiting."""
    times = []
    for _ in range(tries):  # the first may compile shaders
        began, busy = time.perf_counter(), time.thread_time()
        work()
        times.append((1000 * (time.perf_counter() - began), 1000 * (time.thread_time() - busy)))
    return min(times)


@one_thread()
def check(name: str, device: str, count: int, say: Callable[[str], None]) -> bool:
    """Whether every device that ran agrees with the CPU. One that is named must run."""
    cpu, agrees, version = load_model(name, "cpu"), True, onnxruntime().__version__
    say(f"Shapewright {__version__}, ONNX Runtime {version}, {platform.platform()}")
    say("CPU, one core:")
    expected, base = list(_results(cpu, count)), {}
    for title, work, _ in _works(cpu, count):
        base[title] = _milliseconds(work)[0]
        say(f"  {title}: {base[title]:.0f} ms")
    if not backbone.has_weights():
        say("  No photo is timed, since the image model has not been downloaded.")
    for other in gpus() if device == "auto" else {device} - {"cpu"}:
        try:
            model = load_model(name, other)
        except DeviceError as error:
            if device == other:
                raise
            say(f"{error.cause}.")
            continue
        say(f"{model.runtime.device.title}, with no node left to the CPU:")
        for (graph, kind, ours), (*_, theirs) in zip(_results(model, count), expected, strict=True):
            close = (difference := float(np.abs(ours - theirs).max(initial=0))) <= TOLERANCES[kind]
            say(f"  {graph} {kind}: within {difference:.1e} of the CPU{'' if close else ': WRONG'}")
            agrees &= close
        for title, work, target in _works(model, count):
            whole, host = _milliseconds(work, 1 if model.runtime.device.is_slow else 3)
            ratio = f"{base[title] / whole:.2f} times the CPU's speed"
            ratio += f" (the target is {target})" * bool(target)
            share = f"{host:.0f} ms, {host / base[title]:.1%} of the CPU's time"
            say(f"  {title}: {whole:.0f} ms, {ratio}; the host worked for {share}")
    return agrees
