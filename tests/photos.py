"""Pictures of a chair that the model has never seen, saved as people save them."""

import numpy as np
from carpentry import box_chair
from PIL import Image, ImageDraw, ImageFilter


def drawn(heading=35, side=300):
    """The silhouette [side, side], by Pillow's own polygons, without perspective."""
    mesh, (turn, tilt) = box_chair(), np.radians([heading, 12])
    x, y, z = mesh.vertices.T
    across, away = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    flat = np.stack([across, -z * np.cos(tilt) - away * np.sin(tilt)], axis=1)
    flat = side * (
        0.5 + 0.8 * (flat - (flat.min(0) + flat.max(0)) / 2) / np.ptp(flat, axis=0).max()
    )
    image = Image.new("1", (side, side))
    for triangle in flat[mesh.faces]:
        ImageDraw.Draw(image).polygon(triangle.ravel().tolist(), fill=1)
    return np.array(image)


def image_of(mask, ink=(90, 55, 30), paper=(255, 255, 255)):
    return Image.fromarray(np.where(mask[..., None], ink, paper).astype(np.uint8))


def studio(mask):
    """On a graded, grainy backdrop, with a soft shadow and a caption."""
    rows, random = len(mask), np.random.default_rng(0)
    shadow = Image.new("L", mask.shape[::-1])
    ImageDraw.Draw(shadow).ellipse([0.25 * rows, 0.78 * rows, 0.8 * rows, 0.92 * rows], fill=60)
    ground = np.linspace(245, 205, rows)[:, None] - shadow.filter(
        ImageFilter.GaussianBlur(rows / 40)
    )
    colours = np.where(mask[..., None], (120, 75, 40), ground[..., None] * (1, 0.99, 0.97))
    image = Image.fromarray(
        (colours + random.normal(0, 2, colours.shape)).clip(0, 255).astype("u1")
    )
    ImageDraw.Draw(image).text((8, 8), "No. 14", "black")
    return image


def sketch(mask):
    """Shaded in pencil, with paper showing through."""
    paper = np.random.default_rng(0).random(mask.shape) < 0.15
    return image_of(mask & ~paper, (70, 70, 75), (238, 235, 225))


def sideways(mask, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image_of(np.rot90(mask)).save(path, exif=exif)


def cut_out(mask):
    """What lies under clear pixels is often left over from the photo."""
    junk = np.random.default_rng(0).integers(0, 256, (*mask.shape, 3))
    return Image.fromarray(np.dstack([junk, 255 * mask]).astype(np.uint8))


FORMS = {
    "black.png": lambda mask, path: Image.fromarray(~mask).save(path),
    "white.png": lambda mask, path: Image.fromarray(mask).save(path),
    "labels.png": lambda mask, path: Image.fromarray(mask.astype(np.uint8)).save(path),
    "labels-rgb.png": lambda mask, path: image_of(mask, (1, 1, 1), (0, 0, 0)).save(path),
    "deep.png": lambda mask, path: Image.fromarray((300 + 9000 * mask).astype("u2")).save(path),
    "float.tif": lambda mask, path: Image.fromarray(mask.astype(np.float32)).save(path),
    "cut-out.png": lambda mask, path: cut_out(mask).save(path),
    "palette.gif": lambda mask, path: image_of(mask).quantize(4).save(path),
    "rough.jpg": lambda mask, path: image_of(mask).save(path, quality=25),
    "print.jpg": lambda mask, path: image_of(mask).convert("CMYK").save(path),
    "phone.JPG": sideways,
    "pale.webp": lambda mask, path: image_of(mask, (255, 255, 255), (215, 215, 220)).save(path),
    "keyed.png": lambda mask, path: image_of(mask, paper=(255, 0, 255)).save(path),
    "magenta.png": lambda mask, path: image_of(mask, (255, 0, 255)).save(path),
    "studio.jpg": lambda mask, path: studio(mask).save(path, quality=85),
    "sketch.png": lambda mask, path: sketch(mask).save(path),
    "misnamed.png": lambda mask, path: image_of(mask).save(path, "JPEG"),
}


def iou(a, b):
    return (a & b).sum() / (a | b).sum()
