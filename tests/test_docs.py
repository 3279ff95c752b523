"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
import tutorial
from carpentry import box_chair, cut
from lamps import lamp, save
from photos import FORMS, drawn
from scenes import points

from shapewright import cli
from shapewright.geometry.axes import y_up
from shapewright_training import cli as training

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Added to a command, to make it quick.
SMALLER = {
    "generate": "--count 4",
    "check": "--count 20",
    "fit": "--minutes 0.2",
    "masks": "--steps 12",
}
# These take a quarter of an hour, or data that we cannot ship. Other tests run their code.
ONLY_PARSED = ("corpus", "evaluate", "views", "paper", "mask-paper", "collect")
ONLY_PARSED += ("recogniser", "pictures")


def prepare(page):
    broken = cut(box_chair(), (0, 0, 0.25), (0, 0, 1))
    broken.vertices = y_up(broken.vertices)
    broken.export("broken.obj")
    FORMS["studio.jpg"](drawn(), "photo.jpg")
    if "horses" in page:
        Path("horses").mkdir()
        for number in range(20):
            FORMS["black.png"](drawn(20 + number, 64), f"horses/{number}.png")
            save(lamp(number), Path("lamps"), str(number), "g")


def run(line):
    line = re.sub(r"^blender --background --command ", "", line)
    program, *words = shlex.split(line, comments=True)
    if program == "make":
        subprocess.run([program, "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)
    elif program == "shapewright-train" and words[0] in ONLY_PARSED:
        assert training._parser().parse_args(words).run
    elif program.startswith("shapewright"):
        main = cli.main if program == "shapewright" else training.main
        assert main([*words, *SMALLER.get(words[0], "").split()]) == 0, line
    else:
        assert program in ("pip", "sudo"), line


@pytest.mark.parametrize("page", [p for p in PAGES if "```" in p.read_text()], ids=lambda p: p.name)
def test_the_commands_on_a_page_run(page, blender, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shapewright_training.parallel.cores", lambda: 1)
    prepare(text := page.read_text())
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if language == "python":
            exec(block, {})
        else:
            for line in re.split(r"\n| && ", block.strip()):
                run(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_on_a_page_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_architecture_page_names_real_files_and_every_layer():
    text = (ROOT / "docs" / "architecture.md").read_text()
    paths = [
        p for top in ("addon", "training", "scripts", "benchmarks") for p in (ROOT / top).rglob("*")
    ]
    known = [path.as_posix() + "/" * path.is_dir() for path in paths]
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", text)) - {"addon/", "training/"}
    for name in named - {"onnx_models/", "dist/"}:
        assert any(path.endswith(f"/{name}") for path in known), name
    layers = {f"{path.parent.name}/" for path in (ROOT / "addon").glob("*/__init__.py")}
    assert layers <= named


@pytest.mark.parametrize("picture", tutorial.PICTURES, ids=lambda picture: picture.__name__)
def test_each_step_of_the_tutorial_changes_the_chair(picture, blender):
    chairs = [points(chair).tobytes() for chair in picture()]
    assert len(chairs) >= 3
    assert all(before != after for before, after in pairwise(chairs))
    assert f"images/tutorial-{picture.__name__}.jpg" in (ROOT / "docs" / "tutorial.md").read_text()
