"""Damaged files: each is read, or refused with a message. Nothing else may happen."""

import gzip
import io
import json
import resource
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import pytest
import trimesh
from carpentry import box_chair
from hypothesis import given, settings
from hypothesis import strategies as st
from photos import drawn, image_of

from shapewright import ShapewrightError, generate
from shapewright.cli import main
from shapewright.files.gltf_reading import document
from shapewright.files.meshes import parse
from shapewright.model.folders import find_model
from shapewright.pictures.mask_model import MaskModel
from shapewright.pictures.paint import painted
from shapewright.pictures.reading import decode
from shapewright.pictures.silhouettes import silhouette
from shapewright_training.real.listing import COLUMNS, read_listing

LAMP = Path(__file__).parent / "released" / "lamp"
TOKENS = [b"", b"\0", b"\xff" * 4, b"nan", b"-1", b"9" * 30, b"\n", b"/", b'"', b" ", b"1e999"]
SPLICES = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 4, 10**6]), st.sampled_from(TOKENS)),
    min_size=1,
    max_size=3,
)
VALUES = st.sampled_from(
    [None, -1, 0, 10**30, float("nan"), "", "x", "../x", [], [[]], {}, True, 0.5]
)
ROUTES = st.lists(st.integers(0, 999), min_size=1, max_size=6)


def spliced(content, splices):
    for share, length, token in splices:
        at = int(share * len(content))
        content = content[:at] + token + content[at + length :]
    return content


def with_value(tree, route, value):
    if not (route and tree and isinstance(tree, dict | list)):
        return value
    key = list(tree)[route[0] % len(tree)] if isinstance(tree, dict) else route[0] % len(tree)
    (copy := tree.copy())[key] = with_value(tree[key], route[1:], value)
    return copy


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["obj", "glb", "ply", "stl"])
@settings(max_examples=150)
@given(splices=SPLICES)
def test_a_damaged_mesh_is_read_or_refused(suffix, splices):
    content = trimesh.creation.box().export(file_type=suffix)
    content = spliced(content.encode() if isinstance(content, str) else content, splices)
    with suppress(ShapewrightError):
        mesh = parse(Path(f"a.{suffix}"), content).mesh
        assert ((mesh.corners >= 0) & (mesh.corners < len(mesh.positions))).all()
        if suffix == "glb":
            again = parse(Path("a.glb"), document(content, Path()).to_bytes()).mesh
            assert len(again.positions) == len(mesh.positions)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "GIF"])
@settings(max_examples=60)
@given(splices=SPLICES)
def test_a_damaged_picture_is_read_or_refused(kind, splices):
    image_of(drawn(side=40)).save(file := io.BytesIO(), kind)
    with suppress(ShapewrightError):
        pixels = decode(io.BytesIO(spliced(file.getvalue(), splices)), "a").pixels
        assert (mask := silhouette(pixels, painted(pixels))) is None or mask.any()


@settings(max_examples=150)
@given(st.integers(1, 24), st.integers(1, 24), st.integers(0, 999))
def test_any_small_picture_gives_a_silhouette_or_a_message(rows, columns, seed):
    random = np.random.default_rng(seed)
    colours = random.choice([0, 0.9, 1], (3, 4)).astype("f4")
    pixels = colours[random.choice(3, (rows, columns), p=random.dirichlet([1, 0.3, 0.3]))]
    with suppress(ShapewrightError):
        assert (mask := silhouette(pixels, painted(pixels))) is None or mask.any()


@settings(max_examples=150)
@given(splices=SPLICES)
def test_a_damaged_listing_is_read_or_refused(tmp_path_factory, splices):
    row = b"a.obj,chair,A,B,CC0-1.0,C,yes,train\n"
    path = tmp_path_factory.getbasetemp() / "listing.csv"
    path.write_bytes(spliced(",".join(COLUMNS).encode() + b"\n" + row * 2, splices))
    with suppress(ShapewrightError):
        assert all(listed.credit for listed in read_listing(path, ["chair"]))


@given(splices=SPLICES)
def test_a_damaged_manifest_is_made_up_again(tmp_path_factory, splices):
    generate(folder := tmp_path_factory.mktemp("run"), 3, format="ply", detail="low")
    manifest = folder / "manifest.jsonl"
    manifest.write_bytes(spliced(manifest.read_bytes(), splices))
    generate(folder, 3, format="ply", detail="low")
    indices = []
    for line in manifest.read_bytes().splitlines():
        with suppress(ValueError, LookupError, TypeError):
            indices.append(json.loads(line)["index"])
    assert set(indices) >= {0, 1, 2}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(find_model("table"), tmp_path / "model")


@pytest.mark.parametrize("source", [find_model("table"), LAMP], ids=["format 2", "format 1"])
@settings(max_examples=150)
@given(route=ROUTES, value=VALUES)
def test_a_damaged_description_is_used_or_refused(tmp_path_factory, source, route, value):
    folder = tmp_path_factory.mktemp("model")
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=lambda *_: ["thumbnails"])
    about = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(with_value(about, route, value)))
    assert main(["generate", "--count=12", f"--model={folder}", f"--out={folder / 'out'}"]) in (
        0,
        1,
    )
    shutil.rmtree(folder)


@settings(max_examples=80)
@given(route=ROUTES, value=VALUES)
def test_a_damaged_mask_description_is_used_or_refused(tmp_path_factory, route, value):
    folder, source = tmp_path_factory.getbasetemp(), find_model("chair")
    shutil.copy(source / "masks.onnx", folder)
    about = json.loads((source / "masks.json").read_text())
    (folder / "masks.json").write_text(json.dumps(with_value(about, route, value)))
    with suppress(ShapewrightError):
        assert np.isfinite(MaskModel(folder, "cpu").complete(drawn(side=48))).all()


def rename(old, new):
    def change(folder):
        (path := folder / "model.json").write_text(path.read_text().replace(old, new))

    return change


def link_out(folder):
    (folder / "oak_colour.jpg").rename(folder.parent / "private.png")
    (folder / "oak_colour.jpg").symlink_to(folder.parent / "private.png")


def wild_index(folder):
    arrays = dict(np.load(folder / "template.npz"))
    for name in arrays:
        if name.rpartition("/")[2] == "quads_steps":
            arrays[name][5] = 10**6
    np.savez(folder / "template.npz", **arrays)


def priors(name, change):
    def spoil(folder):
        arrays = dict(np.load(folder / "priors.npz"))
        np.savez(folder / "priors.npz", **arrays | {name: change(arrays[name])})

    return spoil


def data_elsewhere(folder):
    graph = onnx.load(folder / "parts.onnx")
    onnx.save(graph, folder.parent / "parts.onnx", save_as_external_data=True, location="secret")
    (folder.parent / "parts.onnx").rename(folder / "parts.onnx")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (rename('"oak_normal.jpg"', '"../private"'), "outside the model's folder"),
        (rename('"oak_normal.jpg"', '"C:private"'), "outside the model's folder"),
        (rename('"styles":[{"name":"', '"styles":[{"name":"/etc/'), "outside the model's folder"),
        (link_out, "leads outside the model's folder"),
        (data_elsewhere, "refers to other files"),
        (wild_index, "template.npz cannot be read: the mesh of"),
        (priors("mean", lambda mean: mean[1:]), "priors.npz cannot be read: it is another model's"),
        (priors("root", lambda root: 0 * root), "prior is flat"),
        (priors("stretch", lambda stretch: stretch * np.nan), "not finite"),
        (rename('"rules":[["', '"rules":[["sails'), "its kit has an unknown part"),
        (rename('"defining":["', '"defining":["sails'), "its kit names an unknown group"),
        (lambda folder: (folder / "priors.npz").unlink(), "incomplete"),
        (lambda folder: (folder / "vae.onnx").unlink(), "incomplete"),
        (lambda folder: (folder / "oak_colour.jpg").unlink(), "incomplete"),
        (lambda folder: shutil.copy(folder / "parts.onnx", folder / "vae.onnx"), "not a decoder"),
        (lambda folder: shutil.copy(find_model("chair") / "vae.onnx", folder), "vae.onnx"),
    ],
)
def test_a_model_folder_that_will_not_do_is_refused_before_any_output(
    change, message, folder, capsys, monkeypatch
):
    monkeypatch.chdir(folder.parent)
    change(folder)
    assert main(["generate", "--count=9", f"--model={folder}", "--out=out"]) == 1
    assert message in capsys.readouterr().err
    assert not (folder.parent / "out").exists()


def sparse(path):
    with path.open("wb") as file:
        file.truncate(10**10)


def many_copies(path):
    made = document(trimesh.creation.icosphere(5).export(file_type="glb"), Path())
    made.tree["nodes"] = [{"mesh": 0, "name": str(i)} for i in range(5000)]
    made.tree["scenes"] = [{"nodes": list(range(5000))}]
    path.write_bytes(made.to_bytes())


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    ("name", "save", "message"),
    [
        ("a.obj", sparse, "limit of 500 MB"),
        ("a.obj.gz", lambda p: p.write_bytes(gzip.compress(bytes(10**7), 1) * 2000), "500 MB"),
        ("a.obj", lambda p: p.write_bytes(b"v 0 0 0\n" + b"f 1 1 1\n" * 20_000_000), "2,000,000"),
        ("a.glb", many_copies, "2,000,000"),
        ("a.obj", lambda p: box_chair().apply_scale(1e30).export(p), "life size"),
        (
            "a.obj",
            lambda p: p.write_text(box_chair().export(file_type="obj") + "v nan 0 0"),
            "not a number",
        ),
    ],
)
def test_input_past_a_limit_is_refused_within_two_gigabytes_and_seconds(
    name, save, message, tmp_path
):
    save(tmp_path / name)
    command = [Path(sys.executable).with_name("shapewright"), "complete", name, "--out", "out.obj"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=capped, capture_output=True, text=True)
    (tmp_path / name).unlink()
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert message in done.stderr
    assert not any(tmp_path.iterdir())
