"""Bring real meshes into correspondence, by fitting the model to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from shapewright.arrays import Floats
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import Y_UP
from shapewright.inference.registration.pose import RIGID
from shapewright.inference.registration.register import Registration
from shapewright.inference.registration.scan import MeshScan
from shapewright.inference.registration.search import search
from shapewright.inference.warp import typical
from shapewright.model.bases import EVERY_INDEX
from shapewright.model.loading import load_model
from shapewright.steps import run_to_end

from ..parallel import each
from .listing import Listed

THOROUGH = ((0.06, 24, 3), (0.035, 9, 3), (0.021, 3, 3))
WORST_COST = 225  # nats; beyond this, no style is like the mesh
CHUNKIEST = 2.8  # in deviations of the swelling; members any thicker are a toy's


@dataclass(frozen=True)
class RealFit:
    listed: Listed
    style: str
    keypoints: dict[str, Floats]  # of all the style's parts, before the warp
    waist: float
    warp: Floats
    cost: float
    error: float  # metres

    @property
    def flaw(self) -> str:
        """Why nothing is learnt from it, if so."""
        if self.warp[-1] > CHUNKIEST:
            return "toy proportions"
        return "no style is like it" * (self.cost > WORST_COST)


def _fit(folder: Path, listed: Listed) -> RealFit:
    model, mesh = load_model(folder, "cpu"), read_mesh(listed.path)
    scan = MeshScan(mesh, mesh.fans(), Y_UP, model.runtime.device.name).as_whole()
    estimate, cost = run_to_end(search(model, "fa", scan, THOROUGH))
    style = model.description.styles[estimate.arrangements[0].style]
    keypoints = {}
    for name in style.slots:
        every = model.vertices(style.name, [name], EVERY_INDEX).positions(estimate.decoded.codes[0])
        keypoints[name] = every[model.parts[name].keypoint_vertices]
    error = Registration(model, "fa", scan, estimate).error
    warp = estimate.pose[0, RIGID:]
    return RealFit(listed, style.name, keypoints, typical(model, style.name)[0], warp, cost, error)


def fit_all(folder: Path, meshes: Sequence[Listed]) -> list[RealFit]:
    return each(partial(_fit, folder), meshes, "real meshes")


def table(fits: Sequence[RealFit]) -> str:
    """Worst first, since those show what the corpus lacks."""
    lines = [f"{'nats':>5} {'mm':>4}  {'style':20} file"]
    for fit in sorted(fits, key=lambda fit: -fit.cost):
        note = f"  (left out: {fit.flaw})" * bool(fit.flaw)
        lines.append(
            f"{fit.cost:5.0f} {1000 * fit.error:4.0f}  {fit.style:20} {fit.listed.path.name}{note}"
        )
    return "\n".join(lines) + "\n"
