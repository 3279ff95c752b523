"""The `shapewright-train` command."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from shapewright.errors import ShapewrightError
from shapewright.model import load_model

from .corpus.catalogue import Catalogue
from .corpus.chairs import CHAIRS
from .experiments.report import report
from .models.vae_training import Schedule
from .pipeline import Settings, build_model


def _catalogue(names: Iterable[str]) -> Catalogue:
    families = {family.name: family for family in CHAIRS.families}
    if unknown := set(names) - families.keys():
        raise ShapewrightError(f"No family {min(unknown)!r}. Choose from: {', '.join(families)}.")
    return replace(
        CHAIRS, families=tuple(families[name] for name in dict.fromkeys(names or families))
    )


def _evaluate(args: argparse.Namespace) -> None:
    model = load_model(args.model, "cpu")
    print(report(model, _catalogue(model.description.styles), args.shapes, args.figure))


def _corpus(args: argparse.Namespace) -> None:
    if args.shapes < 50 or args.steps < 1:
        raise ShapewrightError("Training needs at least 50 shapes of each family, and one step.")
    settings = Settings(shapes=args.shapes, schedule=Schedule(steps=args.steps))
    run = build_model(_catalogue(args.families), settings, args.out, args.runs)[2]
    print(f"Wrote {args.out}. Checkpoints and the loss curve are in {run}.")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="shapewright-train", description="Train shape models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    command = commands.add_parser(
        "corpus", help="train on the procedural chairs; resumes if stopped"
    )
    command.set_defaults(run=_corpus)
    add = command.add_argument
    add("--out", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    add("--families", nargs="+", default=[], metavar="NAME", help="by default, all")
    add("--shapes", type=int, default=Settings.shapes, help="of each family")
    add("--steps", type=int, default=Schedule.steps, help="of ShapeVAE's training")
    add("--runs", type=Path, default=Path("runs"), metavar="DIR", help="where checkpoints go")

    command = commands.add_parser("evaluate", help="measure completion and novelty")
    command.set_defaults(run=_evaluate)
    add = command.add_argument
    add("--model", default="chair", help="a model trained on the procedural chairs")
    add("--shapes", type=int, default=Settings.shapes, help="of each family, as in its training")
    add("--figure", type=Path, required=True, metavar="PNG", help="samples and their nearest")
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except (ShapewrightError, OSError) as error:
        print(f"shapewright-train: {error}", file=sys.stderr)
        return 1
    return 0
