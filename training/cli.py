"""The `shapewright-train` command. Each command imports what it needs, which takes seconds."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapewright.errors import EXPECTED, ShapewrightError, explained, print_any_name

if TYPE_CHECKING:
    from .shipped import Recipe


def _recipe(args: argparse.Namespace, kind: str, names: Iterable[str]) -> Recipe:
    from .corpus.classes import catalogue_of
    from .real.listing import read_listing
    from .shipped import Recipe

    catalogue = catalogue_of(kind)
    families = {family.name: family for family in catalogue.families}
    if unknown := set(names) - families.keys():
        raise ShapewrightError(f"No family {min(unknown)!r}. Choose from: {', '.join(families)}.")
    if args.shapes < 50:
        raise ShapewrightError("Training needs at least 50 shapes of each family.")
    chosen = tuple(family for name, family in families.items() if name in (names or families))
    real = read_listing(args.real, catalogue.kinds, args.leave_out) if args.real else ()
    return Recipe(replace(catalogue, families=chosen), args.runs, args.shapes, real)


def _evaluate(args: argparse.Namespace) -> None:
    from shapewright.model.loading import load_model

    from .experiments.report import report

    model = load_model(args.model, "cpu")
    print(
        report(model, _recipe(args, model.description.name, model.description.styles), args.figure)
    )


def _corpus(args: argparse.Namespace) -> None:
    if args.steps < 1:
        raise ShapewrightError("Training needs at least one step.")
    recipe = _recipe(args, args.kind, args.families)
    schedule = replace(recipe.settings.schedule, steps=args.steps)
    recipe = replace(recipe, settings=replace(recipe.settings, schedule=schedule))
    recipe.train(args.out)
    print(f"Wrote {args.out}. Checkpoints, fits and the loss curve are in {recipe.run.folder}.")


def _fit(args: argparse.Namespace) -> None:
    from .own.fit import fit

    report = fit(
        args.folder, args.out, args.runs, minutes=args.minutes, up=args.up, scale=args.scale
    )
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
    from .corpus.chairs import CHAIRS
    from .masks.product import train_on_views
    from .real.listing import read_listing

    real = read_listing(args.real, CHAIRS.kinds) if args.real else ()
    train_on_views(CHAIRS, real, args.out, args.runs)
    print(f"Wrote the mask model in {args.out}.")


def _mask_paper(args: argparse.Namespace) -> None:
    from .corpus.chairs import CHAIRS
    from .masks.datasets import read_sets, rendered_set
    from .masks.experiments import reproduce
    from .masks.learning import Plan

    sets = [*read_sets(args.data), rendered_set(CHAIRS)]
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
    from .corpus.chairs import CHAIRS
    from .experiments.correspondence import report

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
        "fit", parents=[resuming], help="train on your own part-labelled shapes; resumes if stopped"
    )
    command.set_defaults(run=_fit)
    add = command.add_argument
    add("folder", type=Path)
    add("--out", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    add("--minutes", type=float, default=math.inf, metavar="M", help="finish within about this")
    add("--up", choices=("y", "z"), default="y", help="the files' upward axis")
    add("--scale", type=float, default=1.0, help="the metres in one of the files' units")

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
    add("--shapes", type=int, default=1000, help="of each family")
    add("--real", type=Path, metavar="CSV", help="a listing of real meshes to learn from as well")
    add("--leave-out", nargs="+", default=[], metavar="PATTERN", help="of those meshes' file names")

    command = commands.add_parser(
        "corpus", parents=[recipe], help="train on the procedural corpus; resumes if stopped"
    )
    command.set_defaults(run=_corpus)
    add = command.add_argument
    add("--out", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    add("--class", dest="kind", default="chair", help="one that has a corpus, such as table")
    add("--families", nargs="+", default=[], metavar="NAME", help="by default, all")
    add("--steps", type=int, default=2500, help="of ShapeVAE's training")

    command = commands.add_parser(
        "evaluate", parents=[recipe], help="measure completion and novelty"
    )
    command.set_defaults(run=_evaluate)
    add = command.add_argument
    add("--model", default="chair", help="a model that `corpus` made with the same options")
    add("--figure", type=Path, required=True, metavar="PNG", help="samples and their nearest")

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
