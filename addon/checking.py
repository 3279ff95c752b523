"""Check every graph on each device that can run it: parity with the CPU, and speed."""

from __future__ import annotations

import platform
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from . import __version__
from .arrays import Floats
from .description import Style
from .errors import ShapewrightError
from .model import DECODERS, Model, load_model
from .pictures.mask_model import mask_model_of
from .runtime import DEVICES, one_thread, onnxruntime
from .sampling import Request, Sampler
from .shape import layout_of

# The most that each result may differ from the CPU's: in metres, in codes, and in probability.
TOLERANCES = {"vertices": 1e-4, "Jacobian": 1e-3, "mask model": 1e-2}
BUDGET = 96 << 20  # bytes of vertices at once, under the least buffer size that WebGPU promises


def _commonest(model: Model) -> Style:
    return max(model.description.styles.values(), key=lambda style: style.share)


def _results(model: Model) -> Iterator[tuple[str, str, Floats]]:
    for decoder in DECODERS:
        shapes = Sampler(model, Request(decoder=decoder)).shapes(range(24))
        yield decoder, "vertices", np.concatenate([shape.positions for shape in shapes])
        latents = np.random.default_rng(0).standard_normal((3, model.latent_size(decoder)))
        decoded = model.decode(decoder, [_commonest(model).usual] * 3, latents, jacobian=True)
        yield decoder, "Jacobian", decoded.jacobian
    if masks := mask_model_of(model):
        about = masks.description
        known = masks.seeded(dict(zip(about.labels, about.seeds, strict=True)))
        yield "masks", "mask model", masks.infer(known)


def _decode(model: Model, count: int, *, fetch: bool) -> None:
    """The commonest style's usual arrangement, from latents to vertices."""
    style, session = _commonest(model), model.runtime.session("parts")
    layout, slots = layout_of(model, style.usual.parts, "high"), style.slots_of(style.usual)
    latents = np.random.default_rng(0).standard_normal((count, model.latent_size("vae")), "f4")
    largest = 12 * max(len(part.sources) for part in layout.parts)
    size = min(BUDGET // largest, 256 if model.runtime.device.name == "cpu" else 4096)
    for batch in np.split(latents, range(size, count, size)):
        codes = model.decode("vae", [style.usual] * len(batch), batch).codes
        for part, slot, mesh in zip(layout.parts, slots, layout.meshes, strict=True):
            if fetch:
                model.vertices(part, codes[:, slot], mesh.places)
            else:
                binding = session.io_binding()
                for name, value in model.part_inputs(part, codes[:, slot], mesh.places).items():
                    binding.bind_cpu_input(name, value)
                binding.bind_output("vertices", model.runtime.device.name)
                session.run_with_iobinding(binding)
    # A GPU works through its queue in order, so one small answer waits for all before it.
    model.vertices(layout.parts[0], codes[:1, slots[0]], layout.meshes[0].places[:1])


def _seconds(work: Callable[[], Any]) -> float:
    times = []
    for _ in range(3):  # the first compiles shaders
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


@one_thread()
def check(name: str, device: str, count: int, say: Callable[[str], None]) -> bool:
    """Whether every device that ran agrees with the CPU. One that is named must run."""
    cpu, agrees, version = load_model(name, "cpu"), True, onnxruntime().__version__
    say(f"Shapewright {__version__}, ONNX Runtime {version}, {platform.platform()}")
    expected, base = list(_results(cpu)), _seconds(lambda: _decode(cpu, count, fetch=True))
    say(f"CPU, one core: {count:,} shapes in {1000 * base:.0f} ms")
    for other in (d for d in DEVICES if d not in ("auto", "cpu") and device in (d, "auto")):
        try:
            model = load_model(name, other)
        except ShapewrightError as error:
            if device == other:
                raise
            say(str(error).removesuffix(" Or choose the device 'auto'."))
            continue
        say(f"{model.runtime.device.title}, with no node left to the CPU:")
        for (graph, kind, ours), (_, _, theirs) in zip(_results(model), expected, strict=True):
            close = (difference := float(np.abs(ours - theirs).max())) <= TOLERANCES[kind]
            say(f"  {graph} {kind}: within {difference:.1e} of the CPU{'' if close else ': WRONG'}")
            agrees &= close
        for fetch, where in ((False, "left on the device"), (True, "copied back")):
            seconds = _seconds(partial(_decode, model, count, fetch=fetch))
            say(f"  {where}: {1000 * seconds:.0f} ms, {base / seconds:.2f} times the CPU's speed")
    return agrees
