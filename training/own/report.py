"""What a user should look at once a model is trained."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.decoder import DECODERS
from shapewright.model.loading import load_model

from ..experiments import completion
from ..experiments.generalisation import nearest_training
from ..shapes import StyleShapes
from ..sheets import as_shape, draw_sheet

SHEET, SCORED, COMPARED = 24, 12, 3000


def _quoted(text: str) -> str:
    """As code, so that a file's name is never taken for Markdown."""
    return "`" + re.sub(r"[`\s]", " ", text) + "`"


def write_report(
    folder: Path,
    training: StyleShapes,
    held_out: StyleShapes,
    set_aside: Mapping[str, str],
    loss: Path,
) -> Path:
    model, out = load_model(folder, "cpu"), folder / "report"
    out.mkdir(exist_ok=True)
    shutil.copy(loss, out)
    finish, rows = model.description.finishes["parts"], list(range(min(len(held_out), SCORED)))
    examples = range(0, len(training), -(-len(training) // SHEET))
    draw_sheet(
        [as_shape(model.parts, *training.shape(i)) for i in examples], finish, out / "data.png"
    )
    tried = {"Held-out shapes": [as_shape(model.parts, *held_out.shape(row)) for row in rows]}
    errors: dict[str, Floats] = {}
    for decoder in DECODERS:
        name = f"Shape{decoder.upper()}"
        tried[name] = list(Sampler(model, Request(decoder=decoder)).shapes(range(SHEET)))
        draw_sheet(tried[name], finish, out / f"{decoder}.png")
        both = np.nanmean(list(completion.errors(model, decoder, training, held_out, rows)), axis=0)
        errors |= {name: both[:, 0], "The mean shape": both[:, 1]}

    lines = [
        f"# {_quoted(model.description.name)}\n",
        f"Trained on {len(training)} shapes, with {len(held_out)} held out.\n",
        "| Part | Examples | Keypoints | Faces | Code length |\n|---|---|---|---|---|",
        *(
            f"| {_quoted(name)} | {len(training.rows[name])} | {part.keypoint_count} | "
            f"{len(part.meshes[0].quads)} | {model.description.ranks[name]} |"
            for name, part in model.parts.items()
        ),
        "\n## Samples\n\nTraining shapes, then ShapeVAE's samples, then ShapeFA's.\n",
        *(f"![{name}]({name}.png)\n" for name in ("data", *DECODERS)),
        "## Training\n\nThe weights with the least held-out loss are kept.\n\n![loss](loss.png)\n",
        f"## Completion\n\nMean error in mm, on {len(rows)} held-out shapes.\n",
        "| Half deleted | " + " | ".join(completion.HALVES) + " |\n" + "|---" * 6 + "|",
        *(
            f"| {name} | " + " | ".join(f"{1000 * error:.1f}" for error in errors[name]) + " |"
            for name in sorted(errors)
        ),
        "\n## Novelty\n\nMedian millimetres to the nearest training shape with those parts.\n",
    ]
    if len(training) > COMPARED:
        training = training.subset(np.arange(COMPARED))
        lines.append(f"Only the first {COMPARED:,} training shapes were compared.\n")
    for name, shapes in tried.items():
        found = (
            nearest_training(model.parts, training, s.arrangement, s.positions) for s in shapes
        )
        if distances := [nearest[0] for nearest in found if nearest]:
            lines.append(f"- {name}: {1000 * np.median(distances):.1f}")
    lines.append(f"\n## Left out: {len(set_aside)}\n")
    lines += [f"- {_quoted(name)}: {_quoted(reason)}" for name, reason in sorted(set_aside.items())]
    (out / "README.md").write_text("\n".join(lines) + "\n", "utf-8", "backslashreplace")
    return out / "README.md"
