"""Timber: boards sawn through a log's growth rings and glued edge to edge, and their ends."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shapewright.arrays import Floats
from shapewright.model.finishes import Colour, Maps, from_hex

from .canvas import Canvas, bell, ramp, tones
from .layers import ColourLayer, NormalLayer, RoughnessLayer, maps

PANEL = (500.0, 1000.0)
BOARDS = 5
# End grain drinks more oil. Any darker, and it would show as a patch on the edge of a round top.
END_SHADE = (0.82, 0.78, 0.75)


@dataclass(frozen=True)
class Species:
    """Strengths are in shares of the light that a feature absorbs."""

    name: str
    srgb: str
    roughness: float
    ring: float  # a year's growth, in millimetres
    late_wood: float
    ring_pores: float  # the vessels of spring, which lie in bands
    pores: float  # those that lie anywhere
    streaks: float  # bands of colour, several years wide
    rays: float = 0.0
    ribbons: float = 0.0  # of interlocked grain
    wander: float = 1.0  # how far the fibres stray from straight

    @property
    def colour(self) -> Colour:
        return from_hex(self.srgb)

    @property
    def end_colour(self) -> Colour:
        red, green, blue = (round(a * b, 4) for a, b in zip(self.colour, END_SHADE, strict=True))
        return red, green, blue

    def _radii(self, canvas: Canvas) -> tuple[Floats, Floats, Floats]:
        """Each pixel's distance from its log's pith, how nearly the cut runs along the radius
        there, and its board's shade."""
        random, x = canvas.random, canvas.x[0]
        radii, radial, shade = np.zeros((3, *canvas.shape), np.float32)
        sideways = self.wander * (2.6 * canvas.noise(30, 110) + 0.45 * canvas.noise(9, 26))
        bumps = self.wander * (0.55 * canvas.noise(14, 60) + 0.09 * canvas.noise(0.8, 9))
        joints = np.cumsum([0, *random.uniform(0.7, 1.3, BOARDS)])
        for board, (left, right) in enumerate(pairwise(joints / joints[-1] * canvas.width)):
            own = (left <= x) & (x < right)
            # Every other board is sawn past the pith, which gives arches; the rest are rift sawn.
            pith = left + (right - left) * (1.5 if board % 2 else random.uniform(0.3, 0.7))
            turn = 2 * np.pi * (canvas.y / canvas.height + random.random())
            depth = random.uniform(35, 70) + 9 * (np.sin(turn) + 0.3 * np.sin(2 * turn + board))
            across = x[own] - pith + sideways[:, own]
            radius = np.hypot(across, depth)
            radii[:, own] = radius + bumps[:, own] + 230 * board
            radial[:, own], shade[:, own] = abs(across) / radius, random.uniform(-1, 1)
        # The tile's edge is within a board, where no filtering can draw attention to a joint.
        radii, radial, shade = np.roll([radii, radial, shade], len(x) // (2 * BOARDS), 2)
        return radii, radial, shade

    def _rings(self, canvas: Canvas, radii: Floats) -> tuple[Floats, Floats, Floats]:
        """The late wood, the early wood, and the streaks of colour."""
        random, count = canvas.random, int(radii.max() / self.ring * 2) + 8
        years = np.arange(count)
        weather = np.interp(years, years[::5], random.normal(0, 0.3, len(years[::5])))
        edges = np.cumsum(self.ring * np.exp(weather + random.normal(0, 0.22, count)))
        age = np.interp(radii, edges - edges[0], years).astype(np.float32)
        season, vigour = age % 1, random.uniform(0.5, 1.3, count).astype(np.float32)
        late = ramp(season, 0.25, 0.95) * ramp(season, 1, 0.9) * vigour[age.astype(int)]
        early = bell((season + 0.5) % 1 - 0.56, 0.17)
        streaks = sum(
            weight * np.interp(age, years[::step], random.normal(0, 1, len(years[::step])))
            for step, weight in ((1, 0.55), (3, 0.7), (7, 0.6))
        )
        return late, early, np.asarray(streaks, np.float32)

    def face(self, canvas: Canvas) -> Floats:
        radii, radial, shade = self._radii(canvas)
        late, early, streaks = self._rings(canvas, radii)
        vessels = canvas.noise(0.17, 2.6)
        pores = self.ring_pores * early * (0.25 + ramp(vessels, -0.4, 1.2))
        pores += self.pores * ramp(vessels, 0.9, 2.2)
        fibres = 0.045 * canvas.noise(0.25, 14) + 0.035 * canvas.noise(0.9, 60)
        figure = 0.055 * canvas.noise(12, 110) + 0.05 * shade + 0.012 * canvas.noise(9, 3)
        if self.ribbons:
            figure += self.ribbons * np.tanh(canvas.noise(3.2, 170) + 0.3 * canvas.noise(3, 9))
        if self.rays:  # dashes where the saw crosses them, and pale flakes where it follows them
            pores += self.rays * ramp(canvas.noise(0.2, 5), 1.6, 2.6) * (1 - radial**2)
            flakes = ramp(canvas.warped(canvas.noise(0.8, 3.5, 0.5), 2, 9), 1.1, 1.9)
            figure -= 0.45 * self.rays * flakes * ramp(radial, 0.7, 0.92)
        return tones(
            (self.late_wood * late + fibres, (0.85, 1.03, 1.25)),
            (self.streaks * streaks * (1 + 0.4 * canvas.noise(20, 120)), (0.95, 1.03, 1.0)),
            (pores, (0.9, 1.05, 1.2)),
            (figure, (0.9, 1.03, 1.15)),
            (0.012 * canvas.noise(10, 160), (-0.5, 0.2, 1.2)),
        )

    def end(self, canvas: Canvas) -> Floats:
        years = round(canvas.height / self.ring)
        arcs = 3.5 * np.cos(2 * np.pi * canvas.x / canvas.width) + 0.25 * canvas.noise(4)
        uneven = 0.45 * self.ring * canvas.noise(500, self.ring)
        season = ((canvas.y + arcs + uneven) / canvas.height * years) % 1
        late = ramp(season, 0.3, 0.9) * ramp(season, 1, 0.9)
        dots = ramp(canvas.noise(0.16), 0.2, 1.6)
        pores = dots * (self.ring_pores * bell(season - 0.12, 0.16) + 0.5 * self.pores)
        rays = (0.06 + 0.7 * self.rays) * ramp(canvas.noise(0.16, 9), 1, 2.2)
        marks = (0.15 + self.late_wood) * late + pores - rays + 0.04 * canvas.noise(5)
        return tones((marks, (0.9, 1.03, 1.15)))

    def gloss(self, canvas: Canvas) -> Floats:
        return self.roughness + 0.025 * canvas.noise(0.5, 14) + 0.02 * canvas.noise(7, 40)

    def relief(self, canvas: Canvas) -> Floats:
        """Open pores, and the ridges that sanding leaves between hard and soft wood."""
        bands = self.ring_pores * ramp(canvas.noise(0.7, 40), 0, 1.2) + 0.7 * self.pores
        pores = bands * ramp(canvas.noise(0.15, 1.6), 0.3, 1.8)
        return 0.012 * canvas.noise(0.7, 25) - 0.11 * pores

    def maps(self) -> tuple[Maps, Maps]:
        """Of its faces, and of its ends."""
        relief = NormalLayer(self.name, self.relief, (67, 143), (256, 192), 7)
        face = maps(
            ColourLayer(self.name, self.face, PANEL, (1280, 640), 11, self.colour),
            relief,
            RoughnessLayer(self.name, self.gloss, (130, 410), (192, 96), 10),
        )
        size = (1000 / 14, 1000 / 14)
        return face, maps(
            ColourLayer(f"{self.name}_end", self.end, size, (224, 224), 14, self.end_colour)
        )


OAK = Species("oak", "b9966a", 0.48, 3.9, 0.15, 0.5, 0.14, 0.07, rays=0.32)
ASH = Species("ash", "d9bf98", 0.5, 5.2, 0.07, 0.44, 0.05, 0.045, wander=1.25)
TEAK = Species("teak", "93643c", 0.44, 4.6, 0.16, 0.3, 0.34, 0.16, wander=0.7)
WALNUT = Species("walnut", "684832", 0.42, 4.2, 0.3, 0.2, 0.36, 0.2, wander=1.6)
MAHOGANY = Species("mahogany", "5f3222", 0.3, 6.5, 0.1, 0.05, 0.5, 0.07, ribbons=0.2, wander=0.6)
