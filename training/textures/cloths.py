"""Upholstery cloths. The threads are in a small colour map, and the slack of a cover in a large
normal map. Their sizes have no common multiple, so that no two places on a sofa are alike."""

import numpy as np

from shapewright.arrays import Floats

from .canvas import Canvas, ramp
from .layers import ColourLayer, NormalLayer, maps, mottled


def _yarns(
    canvas: Canvas, count: int, *, is_warp: bool, slub: float, dye: float
) -> tuple[Floats, Floats, Floats]:
    """Where each pixel is across the yarns, in yarns; their round profile; and their shade."""
    pitch = canvas.width / count

    def streaks(across: float, along: float) -> Floats:
        return canvas.noise(across, along) if is_warp else canvas.noise(along, across)

    place = (canvas.x if is_warp else canvas.y) / pitch + 0.16 * streaks(1.5 * pitch, 5 * pitch)
    middles = (np.floor(place) + 0.5) * pitch / canvas.dx

    def of_yarn(field: Floats) -> Floats:
        """A field's value along the middle of each yarn."""
        return np.take_along_axis(field, middles.astype(int) % len(field), int(is_warp))

    thick = of_yarn(streaks(0.2 * pitch, 7 * pitch))
    radius = 0.43 + slub * (0.05 * thick + 0.14 * ramp(thick, 1, 2.2))
    profile = np.sqrt(np.maximum(1 - ((place % 1 - 0.5) / radius) ** 2, 0))
    shade = dye * (0.7 * thick + of_yarn(streaks(0.2 * pitch, 2 * pitch)))
    return place, profile, np.exp(shade + 0.07 * streaks(0.1 * pitch, 0.5 * pitch))


def _woven(canvas: Canvas, count: int, slub: float, dye: float, floats: int = 1) -> Floats:
    """The light that a weave returns. Each yarn passes over `floats` others, and then under as
    many: 1 is plain weave, and 2 a twill."""
    u, warp, warp_shade = _yarns(canvas, count, is_warp=True, slub=slub, dye=dye)
    v, weft, weft_shade = _yarns(canvas, count, is_warp=False, slub=slub, dye=dye)
    warp = np.sqrt(warp) * (1 + 0.6 * np.sin(np.pi * (v + np.floor(u)) / floats))
    weft = np.sqrt(weft) * (1 - 0.6 * np.sin(np.pi * (u + np.floor(v)) / floats))
    shade = np.where(warp > weft, warp_shade, weft_shade)
    light = shade * (0.5 + 0.5 * np.maximum(warp, weft))
    return canvas.even(canvas.blurred(light, 0.35 * canvas.dx), 7)


def _linen(canvas: Canvas) -> Floats:
    return _woven(canvas, 120, 1.0, 0.08)


def _wool(canvas: Canvas) -> Floats:
    """Spun from fibres of several shades, and a little felted."""
    fuzz = sum(ramp(canvas.noise(0.1, 0.9, angle), 1.4, 2.8) for angle in (0.4, 1.4, 2.5))
    return _woven(canvas, 80, 0.5, 0.13, 2) * np.exp(0.08 * canvas.noise(0.3)) + 0.12 * fuzz


def _slack(canvas: Canvas, depth: float) -> Floats:
    threads = 0.022 * (canvas.noise(0.7, 7) + canvas.noise(7, 0.7))
    return depth * (0.75 * canvas.folds(8, 46) + 0.13 * canvas.folds(2.6, 22)) + threads


def _pile(canvas: Canvas) -> Floats:
    """Velvet is lighter or darker wherever a hand has laid its pile another way."""
    strokes = np.tanh(0.9 * canvas.folds(9, 34, 5) + 0.25 * canvas.clouds(6, 3))
    return np.exp(0.17 * strokes + 0.06 * canvas.clouds(40, 5) + 0.035 * canvas.noise(0.6))


def _nap(canvas: Canvas) -> Floats:
    return 0.3 * canvas.folds(8, 30) + 0.05 * canvas.noise(0.35) + 0.045 * canvas.noise(1.5)


def _loops(canvas: Canvas) -> Floats:
    """The height of bouclé: curls of yarn, dropped on one another until no ground shows."""
    random, side = canvas.random, canvas.shape[0]
    count, steps = int(canvas.width**2 / 4), np.arange(-11, 12, dtype=np.float32)
    x, y = steps[None, None] * canvas.dx, steps[None, :, None] * canvas.dx
    turn, radius, lift = (
        random.uniform(low, high, (count, 1, 1)).astype(np.float32)
        for low, high in ((0, 7), (0.5, 2.0), (0, 1))
    )
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    yarn = 1 - ((np.hypot(along, 1.3 * across) - radius) / 1.3) ** 2
    heights = (yarn > 0) * (1.4 * np.sqrt(yarn.clip(0)) + 1.5 * lift**3.5 + 0.42 * along)
    rows, columns = random.integers(0, side, (2, count, 1, 1))
    places = ((rows + steps[:, None]) % side * side + (columns + steps) % side).astype(int)
    height = np.zeros(side * side, np.float32)
    np.maximum.at(height, places.ravel(), heights.ravel())
    return canvas.even(canvas.blurred(height.reshape(side, side).clip(1.3), 0.36), 8)


def _boucle(canvas: Canvas) -> Floats:
    height = _loops(canvas)
    hollows = canvas.blurred(height, 1.7) - height
    return np.exp(0.07 * height - 0.3 * np.tanh(1.6 * hollows) + 0.04 * canvas.noise(0.15))


_MATT = mottled("cloth", 0.88, 0.03, 430)
_TILE, _CURLS, _COVER = (1000 / 7, 1000 / 7), (200, 200), (770, 770)

LINEN = maps(
    ColourLayer("linen", _linen, _TILE, (560, 560), 26, (0.7, 0.7, 0.7)),
    NormalLayer("linen", lambda canvas: _slack(canvas, 1.0), _COVER, (512, 512), 7),
    _MATT,
)
WOOL = maps(
    ColourLayer("wool", _wool, _TILE, (512, 512), 26, (0.62, 0.62, 0.62)),
    NormalLayer("wool", lambda canvas: _slack(canvas, 0.5), _COVER, (512, 512), 7),
    _MATT,
)
VELVET = maps(
    ColourLayer("velvet", _pile, (1000, 1000), (640, 640), 8, (0.7, 0.7, 0.7)),
    NormalLayer("velvet", _nap, (370, 370), (512, 512), 12),
    mottled("velvet", 0.72, 0.05, 590),
)
BOUCLE = maps(
    ColourLayer("boucle", _boucle, _CURLS, (448, 448), 14, (0.76, 0.76, 0.76)),
    NormalLayer("boucle", lambda canvas: 0.8 * _loops(canvas), _CURLS, (448, 448), 50),
    _MATT,
)
CAMBRIC = maps(
    ColourLayer("cambric", lambda canvas: _woven(canvas, 32, 0.6, 0.08), (25, 25), (128, 128), 26)
)
