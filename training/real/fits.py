"""Find the design that each real mesh is, by fitting a kit's model to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats, length
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import Y_UP
from shapewright.geometry.polygons import Polygons
from shapewright.inference import warp
from shapewright.inference.registration.damage import Damage
from shapewright.inference.registration.plain import Plain
from shapewright.inference.registration.pose import RIGID, turn
from shapewright.inference.registration.register import Registration
from shapewright.inference.registration.scan import Scan
from shapewright.inference.registration.search import QUICK, search
from shapewright.inference.registration.surface import SurfaceObservation
from shapewright.inference.solver import Estimate, solve, start
from shapewright.model.kit import Options
from shapewright.model.loading import load_model
from shapewright.model.model import Model
from shapewright.steps import run_to_end

from ..parallel import each
from .listing import Listed

SPACINGS = (0.06, 0.035, 0.025)  # metres between points, as the fit closes in
LOOSENESS = 2.0  # of the prior, against the style's own, since real shapes vary more
LONG_KINDS = ("sofa", "bench")
WORST_ERROR = 0.02  # metres; beyond this, no style is like the mesh
CHUNKIEST = 2.8  # in deviations of the swelling; members any thicker are a toy's


@dataclass(frozen=True)
class RealFit:
    listed: Listed
    style: str
    options: Options
    offset: Floats  # [L] from the style's mean, in the latents that all styles share
    expected: Floats  # [L, L] the covariance of that offset, had the mesh been a sample
    swelling: float
    error: float  # metres

    @property
    def flaw(self) -> str:
        """Why nothing is learnt from it, if so."""
        if self.swelling > CHUNKIEST:
            return "toy proportions"
        return "no style is like it" * (self.error > WORST_ERROR)


class _Looser:
    """Takes back most of the solver's prior."""

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        slack = np.append(np.full(estimate.latents.shape[1], 1 - LOOSENESS**-2), np.zeros(RIGID))
        return -np.diag(slack)[None], slack * np.hstack([estimate.latents, estimate.pose])


def _single(listed: Listed) -> Polygons:
    """A sofa or a bench loses its middle, and is then fitted as the chair that is left."""
    mesh = read_mesh(listed.path)
    positions, (width, _, depth) = mesh.positions.copy(), np.ptp(mesh.positions, axis=0)
    if listed.kind in LONG_KINDS:
        x = positions[:, 0] - (positions[:, 0].min() + width / 2)
        positions[:, 0] = np.sign(x) * np.maximum(np.abs(x) - max(width - depth, 0) / 2, 0)
    return replace(mesh, positions=positions)


def _guide(model: Model, mesh: Polygons, scale: float = 1.0) -> Plain:
    return Plain(model, Damage(Scan.of(mesh, mesh.fans(), "cpu").moved(Y_UP, scale)))


def _fit(folder: Path, listed: Listed) -> RealFit:
    model, mesh = load_model(folder, "cpu"), _single(listed)
    found = run_to_end(search(model, _guide(model, mesh), QUICK))[0]
    arrangement, scale = found.arrangement, 1.0
    if not listed.true_size:  # it is given its style's size, and so teaches only its proportions
        typical = model.positions(
            arrangement, "low", start(model, "fa", [arrangement]).decoded.codes[0]
        )
        scale = float(length(np.ptp(typical, axis=0)) / length(np.ptp(mesh.positions, axis=0)))
    # The search may warp a shape. Here the latents alone must explain every member.
    damage, pose = _guide(model, mesh, scale).damage, found.pose[:RIGID] * [1, scale, scale, scale]
    estimate = start(model, "vae", [arrangement], found.latents[None], pose[None])
    for spacing in SPACINGS:
        surface = SurfaceObservation(model, damage, spacing)
        estimate = solve(model, "vae", estimate, [surface, _Looser()], 6)

    assert model.priors
    size, root = estimate.latents.shape[1], model.priors.roots[arrangement.style]
    hessian = surface.linearise(estimate)[0][0]
    gain = np.linalg.solve(hessian + np.eye(len(hessian)) / LOOSENESS**2, hessian)[:size, :size]
    seen = root.T @ gain
    heading, *shift = estimate.pose[0]
    placed = Damage(damage.scan.moved(turn(heading), origin=-np.array(shift)))
    unwarped = replace(estimate, pose=np.zeros((1, RIGID + warp.TERMS)))
    return RealFit(
        listed,
        arrangement.style,
        dict(arrangement.options),
        estimate.latents[0] @ root,
        seen @ seen.T,
        float(found.pose[-1]),
        Registration(model, "vae", placed, unwarped).error,
    )


def fit_all(folder: Path, meshes: Sequence[Listed]) -> list[RealFit]:
    return each(partial(_fit, folder), meshes, "real meshes")


def table(fits: Sequence[RealFit]) -> str:
    """Worst first, since those show what the corpus lacks."""
    lines = [f"{'mm':>4}  {'style':20} file"]
    for fit in sorted(fits, key=lambda fit: -fit.error):
        note = f"  (left out: {fit.flaw})" * bool(fit.flaw)
        lines.append(f"{1000 * fit.error:4.0f}  {fit.style:20} {fit.listed.path.name}{note}")
    return "\n".join(lines) + "\n"
