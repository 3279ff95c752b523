"""The command line, served as `shapewright` and as `blender --command shapewright`."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from . import __version__, api
from .batches.formats import FORMATS
from .batches.job import ARTICULATED, Output
from .batches.progress import Progress
from .errors import EXPECTED, IN_ZIP, ShapewrightError, explained, print_any_name
from .files.paths import output_suffix
from .inference.sampling import Request, Sampler
from .model.decoder import DECODERS
from .model.description import MOST_ADVENTUROUS, USUAL_INVENTION, Description
from .model.folders import find_model
from .model.loading import load_description, load_model
from .model.model import Model
from .model.template import DETAILS
from .runtime.library import onnxruntime
from .runtime.providers import DEVICES


class _Exact(argparse.ArgumentParser):
    """Without abbreviations, since `main` looks for --model before the other options are known."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        # Before Python 3.14, argparse takes -1e-3 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")


def _shard(text: str) -> tuple[int, int]:
    number, _, shards = text.partition("/")
    if not (number.isdecimal() and shards.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form I/N, such as 0/4")
    return int(number), int(shards)


def _mesh_path(text: str) -> Path:
    """Checked before the seconds that a fit takes."""
    output_suffix(path := Path(text))
    return path


def _generate(model: Model, args: argparse.Namespace) -> None:
    options = {k: v for k, v in vars(args).items() if k != "run"}
    try:
        with closing(Progress()) as progress:
            written = api.generate(**options, progress=progress)
    except KeyboardInterrupt:
        print("The same command goes on from here.", file=sys.stderr)
        raise
    where = "the cluster" if args.dask else model.device.title
    print(f"Wrote {written} new to {args.out}, on {where}")


def _complete(model: Model, args: argparse.Namespace) -> None:
    where = args.where and (args.where[:3], args.where[3:])
    found = api.complete(
        args.mesh, where=where, alternative=args.alternative, model=model, decoder=args.decoder
    )
    print(found.save(args.out))


def _rebuild(model: Model, args: argparse.Namespace) -> None:
    print(api.rebuild(args.mesh, model=model, decoder=args.decoder).save(args.out))


def _from_image(model: Model, args: argparse.Namespace) -> None:
    names = (each.name for each in model.description.dimensions)
    known = {name: value for name in names if (value := getattr(args, name, None)) is not None}
    found = api.from_image(
        args.images,
        box=args.box,
        point=args.point,
        style=args.style,
        alternative=args.alternative,
        model=model,
        decoder=args.decoder,
        **known,
    )
    print(found.save(args.out, args.labels))


def _download(_model: Model, args: argparse.Namespace) -> None:
    from .pictures.backbone import weights_folder
    from .pictures.downloading import download

    print(f"Wrote {download(weights_folder(), args.source)}")


def _check(_model: Model, args: argparse.Namespace) -> None:
    from .checking import check

    if not 1 <= args.count <= 10**6:
        raise ShapewrightError(f"The count must be from 1 to 1,000,000, not {args.count}.")
    if not check(args.model, args.device, args.count, print):
        raise ShapewrightError("A GPU gives other results than the CPU. Use --device cpu.")


def _info(model: Model, args: argparse.Namespace) -> None:
    description, device = model.description, model.runtime.device
    for decoder in DECODERS:
        next(Sampler(model, Request(decoder=decoder)).shapes([0]))
    print(f"Shapewright {__version__}, ONNX Runtime {onnxruntime().__version__}")
    print(f"Device: {device.title}", *device.passed_over, sep="\n  ")
    print(f"Model: {description.name} {description.version}, in {model.folder}")
    print("Styles, with the toggle groups in which they have several options of their own:")
    for style in description.styles.values():
        print(f"  {style.name}: {', '.join(style.toggles)}")
    print("Toggle groups, with their options:")
    for group, options in description.groups.items():
        print(f"  {group}: {', '.join(options)}")
    print(f"Finishes: {', '.join(description.finishes)}")
    for choice, materials in description.swatches.offered.items():
        print(f"  {choice}: {', '.join(materials)}")


def _parser(description: Description) -> argparse.ArgumentParser:
    common = _Exact(add_help=False)
    common.add_argument(
        "--model", default="chair", help="a shipped model's name, or a model folder"
    )
    common.add_argument(
        "--device", choices=DEVICES, default="auto", help="auto takes a GPU if one runs"
    )
    decoding = _Exact(add_help=False, parents=[common])
    decoding.add_argument("--decoder", choices=DECODERS, default="vae", help="ShapeVAE or ShapeFA")

    parser = argparse.ArgumentParser(prog="shapewright", description="Invent and complete chairs.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_Exact)

    command = commands.add_parser(
        "generate", parents=[decoding], help="write new shapes to a folder"
    )
    command.set_defaults(run=_generate)
    add = command.add_argument
    add("--count", type=int, default=1, metavar="N")
    add("--seed", type=int, default=0, metavar="S", help="the same seed gives the same shapes")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--format", choices=FORMATS, default="glb")
    add("--style", metavar="NAME", help="`info` lists styles, toggle groups and finishes")
    add("--with", dest="with_parts", action="append", default=[], metavar="GROUP[=OPTION]")
    add("--without", dest="without_parts", action="append", default=[], metavar="GROUP[=OPTION]")
    add("--finish", metavar="NAME", help="or with changes, as in 'oak_linen wood=teak'")
    add("--detail", choices=DETAILS, default="high")
    add("--subdivide", type=int, default=0, metavar="CUTS", help="along each edge, to round it")
    add("--adventure", type=float, default=1.0, help=f"from 0, typical, to {MOST_ADVENTUROUS}")
    add(
        "--invention",
        type=float,
        help=f"from 0, textbook parts, to 1; by default {USUAL_INVENTION}",
    )
    for dimension in description.dimensions:
        unit = "DEGREES" if dimension.is_angle else "METRES"
        add(f"--{dimension.name.replace('_', '-')}", type=float, metavar=unit)
    add("--shard", type=_shard, default=(0, 1), metavar="I/N", help="make every Nth shape, from I")
    add("--workers", type=int, metavar="N", help="by default, one for each core that is allowed")
    add("--dask", default="", metavar="ADDRESS", help="of a Dask scheduler, to work there instead")
    add("--shared-textures", action="store_true", help="in one folder, and not in each GLB file")
    add("--articulated", action="store_true", help=f"with joints, in {', '.join(ARTICULATED)}")
    add("--triangles", type=int, default=0, metavar="N", help="the most in a game file's LOD0")
    add("--texture-size", type=int, default=Output.texture_size, metavar="N", help="of its maps")
    add("--points", type=int, default=Output.points, metavar="N", help="in each npz cloud")
    add("--views", type=int, default=Output.views, metavar="N", help="renders of each shape")
    add("--pixels", type=int, default=Output.pixels, metavar="N", help="along a render's side")

    for name, run, purpose in (
        ("complete", _complete, "add what a mesh lacks"),
        ("rebuild", _rebuild, "fit clean quads to a mesh"),
    ):
        command = commands.add_parser(name, parents=[decoding], help=purpose)
        command.set_defaults(run=run)
        command.add_argument("mesh", type=Path, help="OBJ, glTF, PLY or STL")
        command.add_argument(
            "--out", type=_mesh_path, required=True, metavar="MESH", help="OBJ or GLB"
        )
    add = commands.choices["complete"].add_argument
    add(
        "--where",
        type=float,
        nargs=6,
        metavar=("X0", "Y0", "Z0", "X1", "Y1", "Z1"),
        help="opposite corners of a box in which something is missing, in the mesh's coordinates",
    )
    add("--alternative", type=int, default=0, metavar="N", help="0 is the likeliest completion")

    command = commands.add_parser("from-image", parents=[decoding], help="fit a shape to a picture")
    command.set_defaults(run=_from_image)
    add = command.add_argument
    add("images", type=Path, nargs="+", metavar="IMAGE", help="up to three, of one object")
    add("--out", type=_mesh_path, required=True, metavar="MESH", help="OBJ or GLB")
    for name, terms in (("--box", ("X0", "Y0", "X1", "Y1")), ("--point", ("X", "Y"))):
        purpose = "the object that is meant, in pixels from the top left; once for each picture"
        add(name, type=float, nargs=len(terms), action="append", metavar=terms, help=purpose)
    add("--style", metavar="NAME", help="by default, the one that fits best")
    add("--alternative", type=int, default=0, metavar="N", help="0 is the best fit")
    for dimension in (each for each in description.dimensions if not each.is_angle):
        flag = f"--{dimension.name.replace('_', '-')}"
        add(flag, type=float, metavar="METRES", help="one known length sets the size")
    add("--labels", type=Path, metavar="PNG", help="also write the mask, coloured by part")

    if not IN_ZIP:
        command = commands.add_parser("download", help="fetch the image model that photos need")
        command.set_defaults(run=_download, model="chair", device="cpu")
        purpose = "a folder that has its model.safetensors, in place of the Hugging Face Hub"
        command.add_argument("--source", type=Path, metavar="DIR", help=purpose)

    command = commands.add_parser("check", parents=[common], help="test and time each GPU")
    command.set_defaults(run=_check)
    command.add_argument("--count", type=int, default=10_000, metavar="N", help="shapes to time")

    command = commands.add_parser("info", parents=[common], help="show the device and the model")
    command.set_defaults(run=_info)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    print_any_name()
    early = _Exact(add_help=False, exit_on_error=False)
    early.add_argument("--model", nargs="?", default="chair", const="chair")
    try:
        # The model names the dimensions, and so some of the options.
        description = load_description(find_model(early.parse_known_args(argv)[0].model))
        args = _parser(description).parse_args(argv)
        args.run(load_model(args.model, args.device), args)
    except SystemExit as stop:  # Blender wants a status, not an exit
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return 130
    except (*EXPECTED, argparse.ArgumentError) as error:
        print(f"shapewright: {explained(error)}", file=sys.stderr)
        return 1
    return 0
