"""What each observation tells the solver, against finite differences."""

import numpy as np
import pytest
from carpentry import box_chair
from photos import drawn

from shapewright.geometry.measuring import KINDS
from shapewright.geometry.polygons import Polygons
from shapewright.inference import dimensions, warp
from shapewright.inference.keypoints import LEAST_RESIDUAL, MEASUREMENTS_A_PART, Keypoints, rows_of
from shapewright.inference.registration.damage import Damage
from shapewright.inference.registration.pose import RIGID, from_model, to_model
from shapewright.inference.registration.scan import Scan
from shapewright.inference.registration.surface import SurfaceObservation
from shapewright.inference.solver import start
from shapewright.model.decoder import DECODERS
from shapewright.pictures import camera
from shapewright.pictures.outline import Candidate, Outline
from shapewright.pictures.target import SIDE, Target
from shapewright.shapes.layout import layout_of
from shapewright.shapes.shape import Shape


def differences(function, at, step=0.003):
    """Central ones, along the last axis."""
    nudges = step * np.eye(len(at))
    return np.stack([(function(at + d) - function(at - d)) / (2 * step) for d in nudges], -1)


def assert_agree(ours, theirs, share):
    assert np.linalg.norm(ours - theirs) < share * np.linalg.norm(theirs)


class Chair:
    def __init__(self, model, decoder, style, detail="high"):
        self.model, self.decoder, self.usual = model, decoder, model.description.styles[style].usual
        self.layout = layout_of(model, self.usual.parts, detail)
        self.latents = 0.7 * np.random.default_rng(0).standard_normal(
            model.decoder(decoder).sizes.latents
        )

    def estimate(self, unknowns):
        latents, pose = np.split(unknowns[None], [len(self.latents)], axis=1)
        return start(self.model, self.decoder, [self.usual], latents, pose)

    def positions(self, latents):
        codes = self.estimate(latents).decoded.codes[0]
        return self.model.positions(self.usual, self.layout.detail, codes).astype(float)


@pytest.mark.parametrize("detail", ["high", "low"])
@pytest.mark.parametrize(
    "style", ["slat_back", "spindle_back", "club", "shell", "adirondack", "deck"]
)
def test_dimensions(model, style, detail):
    chair = Chair(model, "vae", style, detail)
    chair.latents *= -2

    def measured(latents):
        shape = Shape(chair.usual, chair.layout, chair.positions(latents), None, "")
        return dimensions.measure_shape(model.description, shape)

    expected = differences(lambda z: np.array([*measured(z).values()]), chair.latents)
    for (name, value), row in zip(measured(chair.latents).items(), expected, strict=True):
        dimension = dimensions.named(model.description, name)
        wanted = dimensions.Dimensions(model, {dimension: value + 0.001}, detail)
        (hessian,), (gradient,) = wanted.linearise(chair.estimate(chair.latents))
        precision = (5 / dimensions.tolerance(dimension)) ** 2
        assert_agree(gradient, precision * 0.001 * row, 0.03)
        assert_agree(hessian, precision * np.outer(row, row), 0.03)
    assert {dimension.kind for dimension in model.description.dimensions} == set(KINDS)


@pytest.mark.parametrize("decoder", DECODERS)
def test_keypoints(model, decoder):
    chair = Chair(model, decoder, "danish")
    wanted, chosen = (
        chair.positions(-chair.latents),
        np.arange(len(chair.layout.template_indices)) % 3 == 0,
    )
    seen = chair.layout.by_part(chosen, wanted)

    def log_likelihood(latents):
        gaps = chair.layout.by_part(chosen, chair.positions(latents) - wanted).values()
        return -sum(
            min(own.size, MEASUREMENTS_A_PART) / 2 * np.log(LEAST_RESIDUAL**2 + np.mean(own**2))
            for _, own in gaps
        )

    keypoints = Keypoints(model, "danish", rows_of(model, seen), exact=True)
    gradient = keypoints.linearise(chair.estimate(chair.latents))[1][0]
    assert_agree(gradient, differences(log_likelihood, chair.latents), 0.01)


@pytest.mark.parametrize("decoder", DECODERS)
def test_an_external_meshs_surface(model, decoder):
    chair, mesh = Chair(model, decoder, "slat_back"), box_chair()
    polygons = Polygons.of(np.array(mesh.vertices), np.array(mesh.faces))
    surface = SurfaceObservation(model, Damage(Scan.of(polygons, polygons.fans(), "cpu")), 0.06)
    pose = np.append([0.3, 0.02, -0.01, 0], np.zeros(warp.TERMS))
    estimate = chair.estimate(at := np.append(chair.latents, pose))

    def seen_from_the_mesh(unknowns):
        points = surface._match(moved := chair.estimate(unknowns)).points
        return to_model(from_model(points, moved.pose[0]), pose)

    expected = differences(seen_from_the_mesh, at)
    expected[..., len(chair.latents) + RIGID - 1] = 0  # the floor is not for the solver to move
    jacobian = surface._jacobian(estimate, surface._match(estimate))
    for terms in np.split(np.arange(len(at)), [len(chair.latents), len(chair.latents) + RIGID]):
        assert_agree(jacobian[..., terms], expected[..., terms], 0.01)


def test_a_pictures_outline(model):
    chair, mask = Chair(model, "fa", "slat_back", "medium"), drawn().astype(np.float32)
    outline = Outline(model, Target(mask, np.ones_like(mask), np.empty((0, *mask.shape))), 3.0)
    angles = np.array([0.6, 0.2, 0.3, 0.1])
    view = camera.framing(chair.positions(chair.latents), angles, SIDE / 2, 90)
    at = np.concatenate([chair.latents, np.zeros(warp.TERMS), view])
    candidate = Candidate.of(model, estimate := chair.estimate(at))
    match = outline.match(candidate.layout, candidate.positions, view)
    middles = candidate.positions[match.ends].mean(1)

    def across(unknowns):
        points = Candidate.of(model, moved := chair.estimate(unknowns)).positions
        points = match.spots + points[match.ends].mean(1) - middles
        return (camera.project(points, moved.pose[0, outline.view])[:, :2] * match.normals).sum(1)

    jacobian = outline._jacobian(candidate, match, estimate)
    for column, expected in zip(jacobian.T, differences(across, at, 0.01).T, strict=True):
        assert np.abs(column - expected).max() < 0.003 + 0.01 * np.abs(expected).max()
