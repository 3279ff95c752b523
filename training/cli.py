"""The `shapewright-train` command. Each command imports what it needs, which takes seconds."""

from __future__ import annotations

import argparse
import hashlib
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapewright.errors import EXPECTED, ShapewrightError, explained, print_any_name

if TYPE_CHECKING:
    from .checkpoints import Checkpoints
    from .kit_model.recipe import Recipe
    from .real.listing import Listed


def _recipe(args: argparse.Namespace, kind: str, presets: Iterable[str]) -> Recipe:
    from .kit_model.recipe import Recipe
    from .kit_model.sources import Source

    if args.shapes < 50:
        raise ShapewrightError("Training needs at least 50 shapes of each family.")
    source = Source.of(kind, presets)
    if args.hold_out:
        source = source.holding_out(tuple(args.hold_out))
    return Recipe(source, args.runs, args.shapes)


def _evaluate(args: argparse.Namespace) -> None:
    from shapewright.model.loading import load_model

    from .experiments.report import report

    description = (model := load_model(args.model, "cpu")).description
    if not description.assortment:
        raise ShapewrightError(f"{args.model} is not a model of a kit. Train one with `corpus`.")
    recipe = _recipe(args, args.kind or description.name, description.styles)
    print(report(model, recipe, args.count, args.figure))


def _corpus(args: argparse.Namespace) -> None:
    from .real.listing import read_listing

    if args.steps < 1:
        raise ShapewrightError("Training needs at least one step.")
    recipe = _recipe(args, args.kind, args.families)
    kinds = recipe.source.catalogue.kinds
    real = read_listing(args.real, kinds, args.leave_out) if args.real else ()
    schedule = replace(recipe.schedule, steps=args.steps, batch=args.batch)
    print(replace(recipe, schedule=schedule).train(args.out, real))
    print(f"Wrote {args.out}. Checkpoints and the loss curves are in {recipe.run.folder}.")


def _finishes(args: argparse.Namespace) -> None:
    from .refinishing import refinish

    refinish(args.folder, args.kind)
    print(f"Wrote the finishes and maps of {args.folder}.")


def _annotate(args: argparse.Namespace) -> None:
    from .uses.writing import annotate

    if not (files := annotate(args.folder)):
        raise ShapewrightError(f"Nothing is known of the class of {args.folder}.")
    print(f"Wrote {', '.join(files)} in {args.folder}.")


def _reading_run(
    args: argparse.Namespace, package: str, *settings: object
) -> tuple[Sequence[Listed], Checkpoints]:
    """The real meshes and the checkpoints, for networks that read things for a chair model."""
    from shapewright.model.loading import load_description

    from .checkpoints import Checkpoints
    from .digests import source_digest
    from .kits.chairs import CHAIRS
    from .real.listing import OTHER_KINDS, read_listing

    kinds = (*CHAIRS.kinds, "table", *OTHER_KINDS)
    real = read_listing(args.real, kinds, args.leave_out) if args.real else ()
    about = load_description(args.folder).version, [each.path.name for each in real], settings
    digest = hashlib.sha256(repr(about).encode() + source_digest(package)).hexdigest()
    return real, Checkpoints(args.runs / f"{package}-{digest[:10]}")


def _recogniser(args: argparse.Namespace) -> None:
    from .recognition.recipe import build
    from .recognition.trainer import Recipe

    real, run = _reading_run(args, "recognition", args.shapes, recipe := Recipe(args.examples))
    build(args.folder, real, args.shapes, recipe, run)
    print(f"Wrote the recogniser in {args.folder}. Checkpoints are in {run.folder}.")


def _pictures(args: argparse.Namespace) -> None:
    from .pictures.recipe import Recipe, build

    recipe = Recipe(args.photos, args.steps, args.silhouettes, args.silhouette_steps)
    real, run = _reading_run(args, "pictures", recipe)
    build(args.folder, real, recipe, run)
    print(f"Wrote the readers of pictures in {args.folder}. Checkpoints are in {run.folder}.")


def _fit(args: argparse.Namespace) -> None:
    from .own.fit import fit

    options = {name: getattr(args, name) for name in ("minutes", "up", "scale", "labels")}
    report = fit(args.folder, args.out, args.runs, **options)
    print(f"Wrote {args.out}. Look at {report}.")


def _paper(args: argparse.Namespace) -> None:
    from .paper.run import reproduce

    print(reproduce(args.boxes, args.out, args.runs, args.epochs, args.samples))


def _masks(args: argparse.Namespace) -> None:
    from .masks.learning import Plan
    from .masks.machine import Sizes
    from .masks.product import MaskRecipe, train_on_folder

    recipe = MaskRecipe(args.side, Sizes(), Plan.of(args.steps), args.steps // 3)
    print(train_on_folder(args.folder, args.parts, args.out, args.runs, recipe))


def _views(args: argparse.Namespace) -> None:
    from .kit_model.sources import Source
    from .masks.product import train_on_views
    from .real.listing import read_listing

    chairs = Source("chair")
    real = read_listing(args.real, chairs.catalogue.kinds) if args.real else ()
    train_on_views(chairs, real, args.out, args.runs)
    print(f"Wrote the mask model in {args.out}.")


def _mask_paper(args: argparse.Namespace) -> None:
    from .kit_model.sources import Source
    from .masks.datasets import read_sets, rendered_set
    from .masks.experiments import reproduce
    from .masks.learning import Plan

    sets = [*read_sets(args.data), rendered_set(Source("chair"))]
    print(reproduce(sets, args.out, args.runs, args.seeds, Plan.of(args.steps)))


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _add_mask_commands(commands: Any, resuming: argparse.ArgumentParser) -> None:
    common = argparse.ArgumentParser(add_help=False, parents=[resuming])
    common.add_argument("--steps", type=_positive, default=600, help="of joint training")
    command = commands.add_parser(
        "masks", parents=[common], help="train a mask model on a folder of binary masks"
    )
    command.set_defaults(run=_masks)
    add = command.add_argument
    add("folder", type=Path)
    add("--out", type=Path, required=True, metavar="MODEL", help="a new folder, or a model's")
    add("--parts", type=int, default=4, help="how many to find")
    add("--side", type=int, default=32, help="in pixels")

    command = commands.add_parser("views", parents=[resuming], help="train the chair mask model")
    command.set_defaults(run=_views)
    command.add_argument("--out", type=Path, required=True, metavar="MODEL")
    command.add_argument("--real", type=Path, metavar="CSV", help="a listing of real meshes")

    command = commands.add_parser(
        "mask-paper", parents=[common], help="run Kirillov and others' experiments on masks"
    )
    command.set_defaults(run=_mask_paper)
    add = command.add_argument
    add("data", type=Path, metavar="FOLDER")
    add("--out", type=Path, required=True, metavar="DIR", help="for the tables and sheets")
    add("--seeds", type=_positive, default=3, help="how often each model is trained")


def _correspondence(_args: argparse.Namespace) -> None:
    from .experiments.correspondence import report
    from .kits.chairs import CHAIRS

    print(report(CHAIRS))


def _collect(args: argparse.Namespace) -> None:
    from .real.sweet_home import collect

    print(f"Listed {collect(args.libraries, args.out)} seats in {args.out / 'catalog.csv'}.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="shapewright-train", description="Train shape models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    resuming = argparse.ArgumentParser(add_help=False)
    resuming.add_argument(
        "--runs", type=Path, default=Path("runs"), metavar="DIR", help="where checkpoints go"
    )
    command = commands.add_parser(
        "fit", parents=[resuming], help="train on your own shapes; resumes if stopped"
    )
    command.set_defaults(run=_fit)
    add = command.add_argument
    add("folder", type=Path)
    add("--out", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    add("--minutes", type=float, default=math.inf, metavar="M", help="finish within about this")
    add("--up", choices=("y", "z"), default="y", help="the files' upward axis")
    add("--scale", type=float, default=1.0, help="the metres in one of the files' units")
    add(
        "--labels",
        choices=("auto", "files", "model"),
        default="auto",
        help="what names the parts; auto has a model label chairs and tables that lack names",
    )

    command = commands.add_parser(
        "paper", parents=[resuming], help="run Nash and Williams' experiments on chairs of boxes"
    )
    command.set_defaults(run=_paper)
    add = command.add_argument
    add("boxes", type=Path, metavar="NPZ")
    add("--out", type=Path, required=True, metavar="DIR", help="for the tables and figures")
    add("--epochs", type=int, default=1200)
    add("--samples", type=int, default=10_000, help="for each importance estimate")

    _add_mask_commands(commands, resuming)
    command = commands.add_parser("correspondence", help="measure keypoints against known truth")
    command.set_defaults(run=_correspondence)

    recipe = argparse.ArgumentParser(add_help=False, parents=[resuming])
    add = recipe.add_argument
    add("--shapes", type=int, default=4000, help="for each family")
    add("--real", type=Path, metavar="CSV", help="a listing of real meshes to learn from as well")
    add("--leave-out", nargs="+", default=[], metavar="PATTERN", help="of those meshes' file names")
    add("--hold-out", nargs=2, metavar="GROUP", help="keep some of their pairs out of training")

    command = commands.add_parser(
        "corpus", parents=[recipe], help="train on the procedural corpus; resumes if stopped"
    )
    command.set_defaults(run=_corpus)
    add = command.add_argument
    add("--out", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    add(
        "--class", dest="kind", default="chair", help="chair, table, or your own kit as module:NAME"
    )
    add("--families", nargs="+", default=[], metavar="NAME", help="by default, all")
    add("--steps", type=int, default=20_000, help="of ShapeVAE's training")
    add("--batch", type=_positive, default=1024, help="the shapes in each step")

    command = commands.add_parser(
        "evaluate", parents=[recipe], help="measure soundness, completion and novelty"
    )
    command.set_defaults(run=_evaluate)
    add = command.add_argument
    add("--model", default="chair", help="a model that `corpus` made with the same options")
    add("--class", dest="kind", help="for a model of your own kit, its module:NAME")
    add("--count", type=_positive, default=200, help="the shapes to complete")
    add("--figure", type=Path, metavar="PNG", help="samples and their nearest")

    reading = argparse.ArgumentParser(add_help=False, parents=[resuming])
    add = reading.add_argument
    add("folder", type=Path, metavar="MODEL", help="a folder that `corpus` wrote")
    add("--real", type=Path, metavar="CSV", help="a listing of real seats, and of other things")
    add("--leave-out", nargs="+", default=[], metavar="PATTERN", help="of those meshes' file names")

    command = commands.add_parser(
        "pictures", parents=[reading], help="train a chair model to read photos and silhouettes"
    )
    command.set_defaults(run=_pictures)
    add = command.add_argument
    add("--photos", type=_positive, default=7500, help="how many to render; each takes 0.6 MB")
    add("--steps", type=_positive, default=1900, help="of training on those")
    add("--silhouettes", type=_positive, default=40_000, help="how many to draw")
    add("--silhouette-steps", type=_positive, default=3600)

    command = commands.add_parser(
        "recogniser", parents=[reading], help="train a chair model to read external meshes"
    )
    command.set_defaults(run=_recogniser)
    add = command.add_argument
    add("--shapes", type=_positive, default=8500, help="how many of the model's own")
    add("--examples", type=_positive, default=570_000, help="harmed shapes to train on")

    command = commands.add_parser("finishes", help="rewrite a kit model's finishes and maps")
    command.set_defaults(run=_finishes)
    command.add_argument("folder", type=Path, metavar="MODEL", help="a folder that `corpus` wrote")
    command.add_argument("--class", dest="kind", help="for your own kit, its module:NAME")

    command = commands.add_parser("annotate", help="rewrite a model's joints, weights and sets")
    command.set_defaults(run=_annotate)
    command.add_argument("folder", type=Path, metavar="MODEL", help="a folder that `corpus` wrote")

    command = commands.add_parser("collect", help="list the seats in Sweet Home 3D's libraries")
    command.set_defaults(run=_collect)
    command.add_argument("libraries", nargs="+", type=Path, metavar="SH3F")
    command.add_argument("--out", type=Path, required=True, metavar="DIR")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    print_any_name()
    args = _parser().parse_args(argv)
    try:
        args.run(args)
    except ModuleNotFoundError as error:
        remedy = "Install the training libraries: pip install 'shapewright[train]'"
        print(f"shapewright-train: {error.name} is missing. {remedy}.", file=sys.stderr)
        return 1
    except EXPECTED as error:
        print(f"shapewright-train: {explained(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
