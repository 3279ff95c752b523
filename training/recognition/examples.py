"""One training example: a specimen, deformed and harmed, with the right answers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch.utils.data import IterableDataset, get_worker_info

from shapewright.arrays import Flags, Floats, length, unit
from shapewright.geometry.nearest import nearest
from shapewright.model.description import Description
from shapewright.recognition import inputs
from shapewright.recognition.inputs import Samples, mirrored, quarter_turns, rotation_by

from . import harms
from .harms import Harm, Random
from .specimens import UNKNOWN, Specimen

Example = dict[str, np.ndarray]
TURNS = quarter_turns()
TRUTH = 3000  # of a specimen's points, which say what is where
LEAST_LOST, MOST_LOST = 0.008, 0.78  # shares of them
NEAR = 0.045  # in half diagonals: a place this near the whole surface is on it
QUERIES = {"kept": 32, "lost": 20, "mirrored": 20, "boundary": 12, "other": 32, "anywhere": 12}


@dataclass(frozen=True)
class Stock:
    specimens: Sequence[Specimen]
    share: float  # of the examples
    deformation: float  # how far its specimens are deformed; the fewer they are, the further


def _deformed(whole: Specimen, amount: float, random: Random) -> Specimen:
    """Stretched, leant and thickened, so that it stays symmetric and on the floor."""
    height = float(whole.points[:, 2].max())
    k, flip = amount * random.standard_normal(8, np.float32), 1 - 2 * int(random.integers(2))
    knee = height * random.uniform(0.35, 0.6)

    def moved(points: Floats) -> Floats:
        x, y, z = points.T
        above, below = np.maximum(z - knee, 0), np.maximum(knee - z, 0)
        x = flip * x * np.exp(0.08 * k[0] + (0.15 * k[1] * below + 0.15 * k[2] * above) / height)
        y = y * np.exp(0.07 * k[3] + 0.15 * k[4] * below / height) + 0.08 * k[5] * above
        z = (z - above) * np.exp(0.07 * k[6]) + above * np.exp(0.11 * k[7])
        return np.stack([x, y, z], axis=1, dtype=np.float32)

    normals = whole.normals * np.array([flip, 1, 1], np.float32)
    swelling = np.float32(random.exponential(0.006) * (random.random() < 0.3))
    swelling *= whole.latents is not None  # other people's normals face any way
    points = moved(whole.points) + swelling * normals
    return replace(whole, positions=moved(whole.positions), points=points, normals=normals)


def _harmed(whole: Specimen, random: Random) -> tuple[int, Harm]:
    """A harm that hides nothing, or nearly all, is drawn again."""
    while True:
        number = random.choice(len(harms.HARMS), p=[share for _, share in harms.HARMS])
        harm = harms.HARMS[number][0](whole, random)
        if not number or LEAST_LOST < harm.is_lost.mean() < MOST_LOST:
            return number, harm


def _boundary(whole: Specimen, harm: Harm, random: Random) -> tuple[Floats, Floats, float]:
    """Points on the harm's edges, and on the edges that were open before and are still there."""
    edges, outwards = harm.edges, harm.outwards
    is_open = whole.edge_triangles[:, 0] == whole.edge_triangles[:, 1]
    if len(old := np.flatnonzero(is_open)):
        some = random.choice(old, min(len(old), 200), replace=False)
        own = whole.positions[whole.edges[some]]
        is_kept = ~harm.is_lost[nearest(own.mean(1), whole.points[:1000])[0]]
        own, triangles = own[is_kept], whole.edge_triangles[some[is_kept], 0]
        edges = np.concatenate([edges, own])
        outwards = np.concatenate([outwards, harms.outwards_from(whole, own, triangles)])
    lengths = length(edges[:, 1] - edges[:, 0]).astype(float)
    lengths[len(harm.edges) :] *= max(len(old) / 200, 1)
    if not lengths.sum():
        return edges[:0, 0], outwards[:0], 0.0
    shares = random.random((2, inputs.BOUNDARY_REFERENCE))
    chosen = lengths.cumsum().searchsorted(0.9999 * lengths.sum() * shares[0])
    points = edges[chosen, 0] + shares[1, :, None] * (edges[chosen, 1] - edges[chosen, 0])
    return points, outwards[chosen], float(lengths.sum())


def _shown(whole: Specimen, harm: Harm, is_there: Flags, is_cloud: bool, random: Random) -> Samples:
    there = np.flatnonzero(is_there)
    points, normals = whole.points.take(there, axis=0), whole.normals.take(there, axis=0)
    if harm.normal is not None and len(harm.cap):
        points = np.concatenate([points, harm.cap])
        normals = np.concatenate([normals, 0 * harm.cap + harm.normal])
    most = int(random.uniform(500, 5000)) if is_cloud else inputs.REFERENCE
    chosen = random.permutation(len(points))[: min(most, inputs.REFERENCE)]
    points, normals = points.take(chosen, axis=0), normals.take(chosen, axis=0)
    if is_cloud or random.random() < 0.15:
        noise = random.standard_normal((2, *points.shape), np.float32)
        points = points + random.uniform(0, 0.005) * noise[0]
        normals = unit(normals + random.uniform(0.05, 0.6 if is_cloud else 0.25) * noise[1])
    if is_cloud:
        return Samples(points, normals, points[:0], points[:0], 0.0, True)
    return Samples(points, normals, *_boundary(whole, harm, random), False)


def _places(whole: Specimen, harm: Harm, shown: Samples, other: Specimen, random: Random) -> Floats:
    """Where the network is asked: wherever a mirror image or a fitted shape may put surface."""
    low, high = whole.box

    def some(points: Floats, name: str, spread: float) -> Floats:
        points = points if len(points) else shown.points
        chosen = points[random.integers(len(points), size=QUERIES[name])]
        return chosen + spread * shown.radius * random.standard_normal(chosen.shape)

    images = mirrored(shown.points[-256:], 0)
    images = images[np.argsort(-nearest(images, shown.points)[1])[:24]]
    theirs = (other.points[:256] - other.box[0]) / (other.box[1] - other.box[0])
    theirs *= random.normal(1, 0.05, 3)
    places = (
        some(shown.points, "kept", 0),
        some(whole.points[:2000][harm.is_lost[:2000]], "lost", random.uniform(0, 0.05)),
        some(images, "mirrored", 0.003),
        some(shown.boundary + 0.04 * shown.radius * shown.outwards, "boundary", 0.015),
        some(low + theirs * (high - low), "other", 0),
        low + random.uniform(-0.2, 1.2, (QUERIES["anywhere"], 3)) * (high - low),
    )
    return np.concatenate(places, dtype=np.float32)


def _askew(random: Random) -> tuple[int, Floats]:
    """One of the quarter turns, most often with Z or Y up, and what is left over."""
    turn = int(random.integers(4) + 4 * random.choice(6, p=[0.45, 0.25, *[0.075] * 4]))
    rest = random.normal(0, 0.03, 3) * random.random()
    rest[2] += random.uniform(-0.85, 0.85) * random.choice([0, 0.3, 1], p=[0.3, 0.25, 0.45])
    rest[:2] += random.uniform(-0.65, 0.65, 2) * random.choice([0, 0.3, 1], p=[0.75, 0.1, 0.15])
    return turn, rest


def _compass_example(shown: Samples, random: Random) -> Example:
    """Turned by the quarter turn, and then back by `rest`, the input stands right."""
    turn, rest = _askew(random)
    turned = inputs.patches(shown.turned(rotation_by(rest) @ TURNS[turn].T))[..., :6]
    rest = (rest @ TURNS[turn].T).astype(np.float32)
    return {"askew": turned, "turn": np.array(turn), "rest": rest}


def example(
    description: Description, stock: Stock, others: Sequence[Specimen], random: Random
) -> Example:
    whole = stock.specimens[int(random.integers(len(stock.specimens)))]
    whole = _deformed(whole, stock.deformation, random)
    number, harm = _harmed(whole, random)
    exists = ~(whole.is_hidden & (random.random() < 0.35)) | (whole.is_hidden.mean() > 0.8)
    is_cloud = inputs.HARMS[number] == "view" or (number != 2 and random.random() < 0.08)
    shown = _shown(whole, harm, exists & ~harm.is_lost, is_cloud, random)
    places = _places(whole, harm, shown, others[int(random.integers(len(others)))], random)
    truth = np.flatnonzero(exists)[:TRUTH]
    match, gap = nearest(places, whole.points.take(truth, axis=0))
    box, match = whole.box, truth[match]
    radius = whole.diagonal / 2

    # Other things are shown every way round, since the compass finds the most chair-like.
    turn = TURNS[random.integers(24 if random.random() < 0.3 else 4)] if whole.kind else np.eye(3)
    rotation = rotation_by(random.normal(0, [0.012, 0.012, 0.03]) * random.random()) @ turn
    upright, shown = shown, shown.turned(rotation)
    # Most files have their floor at 0. Others are centred, and some stand on a platform.
    lift = random.choice([0, -shown.centre[2], random.exponential(0.5)], p=[0.64, 0.28, 0.08])
    lift = np.array([0, 0, lift], np.float32)
    shown = replace(shown, points=shown.points + lift, boundary=shown.boundary + lift)
    middle = shown.radius * random.normal(0, 0.008) * random.random()
    known = middle if random.random() < 0.65 else None
    # The file's numbers may be life size, or in any unit.
    metres = shown.radius if random.random() < 0.7 else np.exp(random.uniform(-1, 0.6))
    styles, latents = list(description.styles), whole.latents
    if latents is None:
        latents = np.full(np.asarray(others[0].latents).shape, np.nan)
    return {
        "patches": inputs.patches(shown, known),
        "facts": inputs.facts(shown, known, metres),
        "queries": inputs.queries(shown, middle, (places @ rotation + lift).astype(np.float32)),
        "kind": np.array(whole.kind),
        "harm": np.array(number),
        "style": np.array(styles.index(whole.style) if whole.style else UNKNOWN),
        "options": np.array(
            [
                own.index(whole.options[group]) if group in whole.options else UNKNOWN
                for group, own in description.groups.items()
            ]
        ),
        "latents": latents.astype(np.float32),
        # How much further than the input the whole shape goes each way, its middle, and its size.
        "measures": np.array(
            [
                *((box - upright.box) * [[-1], [1]] / shown.radius).ravel(),
                -shown.centre[0] / shown.radius if known is None else np.nan,
                np.log(shown.radius) if whole.has_true_size else np.nan,
            ],
            np.float32,
        ),
        "is_lost": harm.is_lost[match],
        "is_surface": gap < NEAR * radius,
        "labels": np.where(gap < NEAR * radius, whole.labels[match], UNKNOWN).astype(int),
        **_compass_example(upright, random),
    }


class Batches(IterableDataset[Example]):
    """Without end."""

    def __init__(
        self, description: Description, stocks: Sequence[Stock], size: int, seed: int
    ) -> None:
        self.description, self.stocks, self.size, self.seed = description, stocks, size, seed

    def __iter__(self) -> Iterator[Example]:
        worker, own = get_worker_info(), self.stocks[0].specimens
        random = np.random.default_rng([self.seed, worker.id if worker else 0])
        shares = np.array([stock.share for stock in self.stocks])
        while True:
            chosen = random.choice(len(shares), self.size, p=shares / shares.sum()).tolist()
            made = [example(self.description, self.stocks[i], own, random) for i in chosen]
            yield {name: np.stack([each[name] for each in made]) for name in made[0]}
