"""What a user should look at once a model is trained."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats
from shapewright.geometry.faces import triangulate
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.decoder import DECODERS
from shapewright.model.loading import load_model
from shapewright.model.model import Model
from shapewright.shapes.shape import Shape, build_shapes

from ..experiments import completion
from ..loss_curves import plot_curve
from ..shapes import StyleShapes
from ..sheets import as_shape, draw_sheet
from .measures import Cloud, novelty, realism
from .surfaces import is_one_piece

SHEET, SAMPLED, SCORED = 24, 48, 12
TITLES = {"vae": "ShapeVAE", "fa": "ShapeFA"}


@dataclass(frozen=True)
class Intake:
    """What became of the user's files."""

    counts: tuple[int, int]  # of shapes trained on, and held out
    clouds: tuple[list[Cloud], list[Cloud]]  # of some of each
    labeller: str  # the model that labelled them, if one did
    aligned: Mapping[str, str]
    set_aside: Mapping[str, str]


@dataclass(frozen=True)
class Outcome:
    """Of training."""

    curve: Sequence[tuple[int, float, float]]  # ShapeVAE's ELBO
    bounds: Mapping[str, float]  # each decoder's best on the held-out shapes
    shapes: tuple[StyleShapes, StyleShapes] | None  # in correspondence: trained on, and held out


def _quoted(text: str) -> str:
    """As code, so that a file's name is never taken for Markdown."""
    return "`" + re.sub(r"[`|\s]", " ", text) + "`"


def _table(*rows: Sequence[object]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:], ""])


def _data(model: Model, outcome: Outcome) -> Iterator[Shape]:
    """Some training shapes, as the model has them."""
    if outcome.shapes:
        rows = range(len(training := outcome.shapes[0]))
        return (as_shape(model.parts, *training.shape(i)) for i in rows[:: len(rows) // SHEET + 1])
    assortment, styles = model.description.assortment, list(model.description.styles)
    assert assortment
    groups = assortment.kit.groups
    own = [
        assortment.arrangement(name, {g: name if name in groups[g] else "none" for g in groups})
        for name in styles[:: len(styles) // SHEET + 1]
    ]
    latents = np.zeros((len(own), model.decoder("fa").sizes.latents))
    return build_shapes(model, "fa", own, latents, [""] * len(own), "high")


def _scores(samples: Mapping[str, list[Shape]], intake: Intake, outcome: Outcome) -> Iterator[str]:
    (training, held_out), rows = intake.clouds, []
    for decoder, shapes in samples.items():
        clouds, whole = [*map(Cloud.of_shape, shapes)], "no faces"
        if len(shapes[0].quads):
            joined = [is_one_piece(shape.positions, triangulate(shape.quads)) for shape in shapes]
            whole = f"{np.mean(joined):.0%}"
        numbers = outcome.bounds[decoder], *realism(clouds, held_out), novelty(clouds, training)
        rows.append(
            [TITLES[decoder], whole, *(f"{n:.1f}" for n in numbers[:3]), f"{numbers[3]:.2f}"]
        )
    yield _table(
        ["", "In one piece", "Held-out ELBO", "Coverage", "1-NNA", "To the nearest training shape"],
        *rows,
        ["Held-out shapes", "", "", "", "", f"{novelty(held_out, training):.2f}"],
    )
    worse, better = sorted(outcome.bounds, key=outcome.bounds.__getitem__)
    gain = outcome.bounds[better] - outcome.bounds[worse]
    verdict = f"{TITLES[better]} did better than {TITLES[worse]}, by {gain:.1f} nats a shape"
    yield f"**{verdict if gain >= 0.05 else 'Neither decoder did better'}** on held-out shapes.\n"
    yield (
        f"These are for {SAMPLED} samples of each decoder. One is in one piece if all its members "
        "touch, within a thousandth of its diagonal. Coverage and 1-NNA are in percent, against "
        f"{min(len(held_out), SAMPLED)} held-out shapes; a 1-NNA of 50 is ideal, and both are "
        "rough with few shapes. The last column is the median Chamfer distance to the nearest of "
        f"{len(training)} training shapes, in percent of the longest side.\n"
    )


def _completion(model: Model, training: StyleShapes, held_out: StyleShapes) -> Iterator[str]:
    rows, errors = list(range(min(len(held_out), SCORED))), dict[str, Floats]()
    for decoder in DECODERS:
        both = np.nanmean(list(completion.errors(model, decoder, training, held_out, rows)), axis=0)
        errors |= {TITLES[decoder]: both[:, 0], "The mean shape": both[:, 1]}
    yield f"## Completion\n\nMean error in mm, on {len(rows)} held-out shapes.\n"
    yield _table(
        ["Half deleted", *completion.HALVES],
        *([name, *(f"{1000 * error:.1f}" for error in errors[name])] for name in sorted(errors)),
    )


def _parts(model: Model, outcome: Outcome) -> str:
    about, rows = model.description, []
    for name, part in model.parts.items():
        shapes, option = outcome.shapes, name.partition(".")[2]
        source = len(shapes[0].rows[name]) if shapes else _quoted(about.styles[option].title)
        sizes = part.keypoint_count, len(part.meshes[0].quads), about.ranks[name]
        rows.append([_quoted(name), source, *sizes])
    heading = "Examples" if outcome.shapes else "From"
    return _table(["Part", heading, "Vertices", "Faces", "Code length"], *rows)


def _listed(title: str, notes: Mapping[str, str]) -> Iterator[str]:
    yield f"## {title}: {len(notes)}\n"
    yield "".join(f"- {_quoted(name)}: {_quoted(note)}\n" for name, note in sorted(notes.items()))


def write_report(folder: Path, intake: Intake, outcome: Outcome) -> Path:
    model, out = load_model(folder, "cpu"), folder / "report"
    out.mkdir(exist_ok=True)
    plot_curve(outcome.curve, "ELBO (nats a shape)", out / "loss.png")
    samples = {
        name: list(Sampler(model, Request(decoder=name)).shapes(range(SAMPLED))) for name in TITLES
    }
    for name, shapes in (samples | {"data": list(_data(model, outcome))}).items():
        draw_sheet(shapes[:SHEET], model.description.finishes["parts"], out / f"{name}.png")
    credit = f" Their parts are model-labelled, by Shapewright's {intake.labeller} model."
    lines = [
        f"# {_quoted(model.description.name)}\n",
        "Trained on {} shapes, with {} held out.".format(*intake.counts)
        + credit * bool(intake.labeller),
        "\n## Samples\n",
        *_scores(samples, intake, outcome),
        "Training shapes, then ShapeVAE's samples, then ShapeFA's. None is picked.\n",
        *(f"![{name}]({name}.png)\n" for name in ("data", *TITLES)),
        "## Training\n\nThe weights that did best on the held-out shapes are kept.\n",
        "![loss](loss.png)\n",
        *(_completion(model, *outcome.shapes) if outcome.shapes else ()),
        *_listed("Aligned", intake.aligned),
        *_listed("Left out", intake.set_aside),
        "## Parts\n",
        _parts(model, outcome),
    ]
    (out / "README.md").write_text("\n".join(lines), "utf-8", "backslashreplace")
    return out / "README.md"
