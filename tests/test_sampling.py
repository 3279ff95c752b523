import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from joinery import faults, uv_overlap
from scipy.spatial import KDTree

from shapewright.arrays import length
from shapewright.errors import ShapewrightError
from shapewright.geometry.faces import area_normals, triangulate
from shapewright.inference.dimensions import measure_shape, measured_parts
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.decoder import DECODERS
from shapewright.model.folders import find_model
from shapewright.model.loading import load_description, load_model
from shapewright.model.template import DETAILS

STYLES = list(load_description(find_model("chair")).styles)


def sample(model, count, **request):
    return list(Sampler(model, Request(**request)).shapes(range(count)))


@pytest.mark.parametrize("style", STYLES)
def test_samples_are_sound_from_both_decoders_at_every_detail(model, style):
    for seed, (decoder, detail) in enumerate((d, level) for d in DECODERS for level in DETAILS):
        (shape,) = sample(model, 1, style=style, decoder=decoder, detail=detail, seed=seed)
        assert faults(shape.positions, shape.layout.quads) == []


@pytest.mark.parametrize("style", STYLES)
def test_uvs_are_in_metres_and_those_for_baking_fit_the_unit_square_without_overlap(model, style):
    (shape,) = sample(model, 1, style=style, seed=3)
    bake = shape.layout.bake_uvs
    assert 0 < bake.min() < bake.max() < 1
    assert uv_overlap(bake[shape.layout.uv_quads], 512) < 1e-4
    area = length(area_normals(shape.positions, shape.layout.quads))
    uv_area = area_normals(np.pad(shape.uvs, ((0, 0), (0, 1))), shape.layout.uv_quads)[:, 2]
    density = np.sqrt(uv_area.clip(0) / area)
    assert area[np.abs(density - 1) < 0.15].sum() > 0.93 * area.sum()


def test_grain_runs_along_a_leg(model):
    (shape,) = sample(model, 1, style="slat_back", with_parts=("legs=square",))
    faces = shape.layout.face_range([p.label for p in shape.layout.parts].index("front_legs"))
    quads, uvs = shape.positions[shape.layout.quads[faces]], shape.uvs[shape.layout.uv_quads[faces]]
    longest = np.ptp(quads[..., 2], axis=1).argmax()
    assert abs(np.corrcoef(quads[longest, :, 2], uvs[longest, :, 1])[0, 1]) > 0.99


def test_every_arrangement_keeps_to_its_triangle_budgets_and_names_its_parts_apart(model):
    for style in model.description.styles.values():
        for arrangement in style.arrangements:
            meshes = (model.parts[name].meshes for name in arrangement.parts)
            high, medium, low = np.sum([[2 * len(m.quads) for m in own] for own in meshes], 0)
            assert low < 2400, arrangement
            assert low <= medium <= high <= 42_000, arrangement
            assert len({name.partition(".")[0] for name in arrangement.parts}) == len(
                arrangement.parts
            )


def test_coarser_levels_are_subsets_of_the_finest(model):
    for high, low in zip(sample(model, 5), sample(model, 5, detail="low"), strict=True):
        assert KDTree(high.positions).query(low.positions)[0].max() < 1e-6


@pytest.mark.parametrize("cuts", [0, 1])
def test_a_shape_is_the_same_without_its_uvs(model, cuts):
    request = Request(detail="low", subdivide=cuts)
    bare, whole = (next(Sampler(model, request, e).shapes([3])) for e in ((), ("uvs",)))
    np.testing.assert_array_equal(bare.positions, whole.positions)
    assert cuts or not len(bare.uvs)


@pytest.mark.parametrize(
    ("seed", "adventure", "index"), [(3, 1, 282), (51, 1, 23299), (8, 1.5, 5274)]
)
def test_a_draw_that_would_blow_up_gives_a_chair(model, seed, adventure, index):
    sampler = Sampler(model, Request(seed=seed, adventure=adventure))
    (alone,), (_, among) = sampler.shapes([index]), sampler.shapes([0, index])
    assert not faults(alone.positions, alone.quads)
    assert np.ptp(alone.positions, axis=0).max() < 1.5
    np.testing.assert_array_equal(alone.positions, among.positions)


def test_shapes_are_exactly_symmetric(model):
    for shape in sample(model, 4, style="windsor"):
        assert KDTree(shape.positions).query(shape.positions * [-1, 1, 1])[0].max() < 1e-7


@given(st.integers(0, 2**40), st.integers(0, 10**6))
def test_a_shape_does_not_depend_on_its_batch(model, seed, index):
    sampler = Sampler(model, Request(seed))
    (alone,), (_, among, _) = sampler.shapes([index]), sampler.shapes([3, index, index + 55])
    assert (alone.arrangement, alone.finish) == (among.arrangement, among.finish)
    np.testing.assert_allclose(alone.positions, among.positions, atol=1e-6)


@pytest.mark.parametrize("sizes", [{"seat_height": 0.47}, {"height": 1.05, "back_angle": 20}])
def test_a_shape_with_dimensions_does_not_depend_on_its_batch(model, sizes):
    sampler = Sampler(model, Request(detail="low", dimensions=sizes))
    for index, among in list(enumerate(sampler.shapes(range(100))))[::5]:
        (alone,) = sampler.shapes([index])
        np.testing.assert_allclose(alone.positions, among.positions, atol=1e-6)


@given(st.integers(0, 10**6))
def test_a_batch_of_twelve_has_at_least_eleven_styles(model, seed):
    assert (
        len({shape.arrangement.style for shape in sample(model, 12, seed=seed, detail="low")}) >= 11
    )


def test_adventure_scales_the_distance_from_the_typical_shape(model):
    typical, half, full = (
        sample(model, 1, decoder="fa", adventure=a)[0].positions for a in (0, 0.5, 1)
    )
    assert np.abs(full - typical).max() > 0.01
    np.testing.assert_allclose(half, (typical + full) / 2, atol=1e-5)


def test_parts_can_be_asked_for_and_refused(model):
    for shape in sample(
        model, 20, with_parts=("arms", "base=five_star"), without_parts=("headrest",)
    ):
        labels = {part.label for part in shape.layout.parts}
        assert "castors" in labels
        assert "headrest" not in labels
        assert shape.arrangement.option("arms") != "none"
    for shape in sample(model, 40, without_parts=("back",)):
        assert shape.positions[:, 2].max() < 0.95
        assert shape.arrangement.style not in ("folding", "shell", "sled", "pedestal", "bar_chair")


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"style": "throne"}, "No style 'throne'"),
        ({"with_parts": ("wheels",)}, "No part 'wheels'"),
        ({"with_parts": ("arms=golden",)}, "No 'golden' for arms"),
        ({"style": "folding", "with_parts": ("arms",)}, "No folding can be built with arms"),
        ({"seed": -1}, "seed"),
        ({"adventure": float("nan")}, "Adventure"),
        ({"decoder": "gan"}, "No decoder"),
        ({"finish": "gilt"}, "No finish"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(model, request_, message):
    with pytest.raises(ShapewrightError, match=message):
        sample(model, 1, **request_)


@pytest.mark.parametrize("decoder", DECODERS)
def test_the_exported_jacobian_matches_finite_differences(model, decoder):
    arrangement = model.description.styles["danish"].arrangements[0]
    size = model.decoder(decoder).sizes.latents
    z, nudges = np.random.default_rng(0).standard_normal((1, size)), 0.01 * np.eye(size)
    ahead, behind = (
        model.decoder(decoder).decode([arrangement] * size, z + s * nudges).codes for s in (1, -1)
    )
    jacobian = model.decoder(decoder).decode([arrangement], z, jacobian=True).jacobian[0]
    np.testing.assert_allclose(jacobian, np.moveaxis(ahead - behind, 0, -1) / 0.02, atol=2e-3)


@pytest.mark.parametrize("detail", ["high", "low"])
@pytest.mark.parametrize(("name", "height"), [("chair", 0.88), ("table", 0.75)])
def test_every_shape_of_a_batch_has_the_height_asked_for(name, height, detail):
    request = Request(detail=detail, dimensions={"height": height})
    shapes = Sampler(load_model(name, "cpu"), request).shapes(range(150))
    assert max(abs(shape.positions[:, 2].max() - height) for shape in shapes) < 0.002


@pytest.mark.parametrize("decoder", ["vae", "fa"])
def test_tables_of_every_style_are_sound(decoder):
    model = load_model("table", "cpu")
    assert len(model.description.styles) >= 8
    for style in model.description.styles:
        for shape in Sampler(model, Request(decoder=decoder, style=style)).shapes(range(3)):
            assert faults(shape.positions, shape.layout.quads) == [], style


SIZES = {
    "seat_height": (0.36, 0.54),
    "seat_width": (0.38, 0.65),
    "seat_depth": (0.38, 0.58),
    "height": (0.72, 1.15),
    "arm_height": (0.58, 0.74),
    "back_angle": (4, 30),
}


def test_random_mixes_of_dimensions_styles_and_details_are_met_by_sound_chairs_or_refused(model):
    random, made, unsound = np.random.default_rng(0), 0, 0
    for seed in range(70):
        names = random.choice(list(SIZES), random.integers(1, 4), replace=False).tolist()
        wanted = {name: random.uniform(*SIZES[name]) for name in names}
        options = {"detail": DETAILS[seed % 3], "subdivide": int(seed % 7 == 0)}
        options |= {"decoder": DECODERS[seed % 2], "style": random.choice([None, *STYLES[::12]])}
        try:
            shapes = sample(model, 6, seed=seed, dimensions=wanted, **options)
        except ShapewrightError:
            continue
        for shape in shapes:
            reached = measure_shape(model.description, shape)
            for name, value in wanted.items():
                assert abs(reached[name] - value) <= (0.1 if name == "back_angle" else 0.001)
            assert shape.positions[:, 2].max() == pytest.approx(reached["height"])
            longest = 2.0 if shape.arrangement.has("seat", "chaise") else 1.7
            assert np.ptp(shape.positions, axis=0).max() < longest
            made, unsound = made + 1, unsound + bool(faults(shape.positions, shape.quads))
    assert made > 150
    assert unsound == 0


@pytest.mark.parametrize("detail", DETAILS)
@pytest.mark.parametrize(
    ("style", "degrees"), [("spindle_back", 15), ("rocking", 20), ("stacking", 10), ("deck", 45)]
)
def test_a_back_leans_as_asked_at_every_detail(model, style, degrees, detail):
    # A crowned pad has no one lean to check against.
    options = {"without_parts": ("cushion",), "dimensions": {"back_angle": degrees}}
    (shape,) = sample(model, 1, style=style, detail=detail, **options)
    (dimension,) = (each for each in model.description.dimensions if each.is_angle)
    parts = map(shape.arrangement.parts.index, measured_parts(dimension, shape.arrangement))
    faces = triangulate(shape.quads[np.isin(shape.face_parts, list(parts))])
    x, y, z = trimesh.sample.sample_surface(
        trimesh.Trimesh(shape.positions, faces), 40_000, seed=0
    )[0].T
    upper = z > z.min() + 0.6 * np.ptp(z)
    if style == "stacking":  # a bowed panel with round corners has one lean only down its middle
        upper &= np.abs(x) < 0.05
    assert np.degrees(np.arctan(np.polyfit(z[upper], y[upper], 1)[0])) == pytest.approx(
        degrees, abs=1.5
    )


def test_a_draw_that_cannot_be_given_a_dimension_is_not_delivered(model, monkeypatch):
    monkeypatch.setattr(
        "shapewright.inference.dimensions.meet", lambda _model, _decoder, first, *_: first
    )
    with pytest.raises(ShapewrightError, match="No sound shape was found with that height"):
        sample(model, 1, style="slat_back", dimensions={"height": 1.05})
