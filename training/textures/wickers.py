"""Woven seats and backs: cane webbing, office mesh and rush; and the rattan pole."""

import numpy as np

from shapewright.arrays import Floats
from shapewright.model.finishes import from_hex

from .canvas import Canvas, bell, ramp, tones
from .layers import ColourLayer, NormalLayer, maps, mottled

CANE_COLOUR, RUSH_COLOUR, RATTAN_COLOUR = map(from_hex, ("c4a574", "b49a6a", "c79d62"))
HOLES, CORDS = 4, 22  # across a tile of cane, and of rush


def _webbing(canvas: Canvas) -> tuple[Floats, Floats, Floats]:
    """The height, shade and cover of six-way cane: pairs of strands along and across, and one
    on each diagonal, around octagonal holes."""
    pitch = canvas.width / HOLES
    u, v = (each / pitch + 0.008 * canvas.noise(4) for each in (canvas.x, canvas.y))
    wave = 2 * np.pi
    strands = [  # each one's distance in pitches, its rise and fall, and its direction
        *((u + side * 0.1, 1, -side * np.sin(wave * v), 0) for side in (-1, 1)),
        *((v + side * 0.1, 1, side * np.sin(wave * u), 0.5) for side in (-1, 1)),
        (u + v + 0.5, 0.5**0.5, 1.3 * np.cos(wave * u), 0.25),
        (u - v + 0.5, 0.5**0.5, -1.3 * np.cos(wave * u), -0.25),
    ]
    height, shade, cover = np.zeros((3, *canvas.shape), np.float32)
    height -= 1
    for place, scale, rise, turn in strands:
        across = abs((place + 0.5) % 1 - 0.5) * scale / 0.088
        own = np.where(across < 1.25, 0.28 * rise + 0.3 * (1 - across**2), -1)
        tone = canvas.random.normal(0, 0.05, HOLES)[np.rint(place).astype(int) % HOLES]
        tone = tone + 0.05 * canvas.noise(0.15, 5, np.pi * turn) + 0.3 * ramp(across, 0.6, 1.2)
        shade, height = np.where(own > height, tone, shade), np.maximum(own, height)
        cover = np.maximum(cover, ramp(across, 1.15, 0.85))
    return canvas.blurred(height.clip(-0.4).astype(np.float32), 0.15), shade, cover


def _cane(canvas: Canvas) -> Floats:
    height, shade, cover = _webbing(canvas)
    hollows = (canvas.blurred(height, 0.7) - height).clip(0) * cover
    # Few levels keep a PNG file small.
    darkness = np.round(24 * (shade + 1.6 * hollows)) / 24
    return np.dstack([tones((darkness, (0.85, 1.03, 1.3))), np.round(4 * cover) / 4])


def _knit(canvas: Canvas) -> Floats:
    """The cover of a knitted mesh, with rows of oval holes that are offset by half."""
    u, v = 2 * np.pi * 6 * canvas.x / canvas.width, 2 * np.pi * 4 * canvas.y / canvas.height
    return ramp(np.cos(u) * np.cos(v), 0.22, -0.08)


def _mesh(canvas: Canvas) -> Floats:
    cover = _knit(canvas)
    light = np.round(12 * (0.5 + 0.5 * canvas.blurred(cover, 0.3))) / 12
    return np.dstack([light, light, light, np.round(8 * cover) / 8])


def _cords(canvas: Canvas) -> tuple[Floats, Floats]:
    """The height and shade of twisted leaves, laid side by side."""
    place = CORDS * canvas.x / canvas.width + 0.09 * canvas.noise(2.5, 22)
    cord, across = np.floor(place).astype(int) % CORDS, 2 * (place % 1) - 1
    profile, start = np.sqrt(1 - 0.97 * across**2), canvas.random.random(CORDS)[cord]
    turns = canvas.random.integers(7, 11, CORDS)[cord]
    twist = turns * canvas.y / canvas.height + 0.3 * np.arcsin(across) + start
    twist = twist + 0.06 * canvas.noise(2, 12)
    leaves = canvas.random.normal(0, 1, (CORDS, 11))[cord, np.floor(twist).astype(int) % turns]
    lap, veins = bell(twist % 1 - 0.5, 0.5), np.sin(2 * np.pi * 5 * twist)
    shade = 0.09 * leaves + 0.1 * canvas.noise(1.6, 50) + 0.05 * veins + 0.35 * (1 - lap)
    return 1.7 * profile + 0.7 * lap + 0.04 * veins, shade + 1.1 * (1 - profile) ** 1.5


def _rush(canvas: Canvas) -> Floats:
    shade = _cords(canvas)[1] + 0.05 * canvas.noise(0.2, 2, 0.3)
    return tones((shade, (0.95, 1.03, 1.2)), (0.02 * canvas.noise(2, 40), (1, 0.1, 0.6)))


def _rattan(canvas: Canvas) -> Floats:
    """Straight fibres, freckles, and the scar of a leaf at each node."""
    nodes = bell((canvas.y + 2 * canvas.noise(14, 60)) % (canvas.height / 2) - 100, 2.2)
    fibres = 0.06 * canvas.noise(0.25, 30) + 0.06 * canvas.noise(5, 50)
    freckles = 0.25 * ramp(canvas.noise(0.35, 1.5), 2, 3.2)
    return tones((fibres + freckles + 0.45 * nodes, (0.85, 1.03, 1.3)))


_WEBBING, _KNIT, _SEAT = (50, 50), (20, 20), (125, 250)

CANE = maps(
    ColourLayer("cane", _cane, _WEBBING, (224, 224), mean=CANE_COLOUR, alpha="MASK"),
    NormalLayer("cane", lambda canvas: _webbing(canvas)[0], _WEBBING, (224, 224), 30),
    mottled("cane", 0.42, 0.04, 170),
)
MESH = maps(
    ColourLayer("mesh", _mesh, _KNIT, (96, 96), alpha="BLEND"),
    NormalLayer("mesh", lambda canvas: 0.2 * canvas.blurred(_knit(canvas), 0.3), _KNIT, (96, 96)),
    mottled("mesh", 0.6, 0.03, 310),
)
RUSH = maps(
    ColourLayer("rush", _rush, _SEAT, (384, 384), 20, RUSH_COLOUR),
    NormalLayer("rush", lambda canvas: _cords(canvas)[0], _SEAT, (384, 384), 40),
    mottled("rush", 0.6, 0.05, 190),
)
RATTAN = maps(
    ColourLayer("rattan", _rattan, (125, 500), (320, 384), 10, RATTAN_COLOUR),
    NormalLayer("rattan", lambda canvas: 0.012 * canvas.noise(0.3, 20), (41, 170), (128, 64), 8),
    mottled("rattan", 0.38, 0.04, 170),
)
