"""Give a saved shape other options, and keep its design."""

import numpy as np

from ..inference import stretching
from ..inference.keypoints import explain
from ..inference.solver import start
from ..model.description import Arrangement
from ..runtime.cores import one_thread
from .binding import Binding
from .moves import template_change
from .patches import Patch, rearrange
from .saved import SavedShape


@one_thread()
def with_options(saved: SavedShape, decoder: str, target: Arrangement) -> Patch:
    """In a kit, a part that stays moves if its form depends on the new ones."""
    binding, model = Binding(saved, decoder), saved.model
    before, keypoints = explain(model, decoder, saved.arrangement, binding.seen())
    sizes = stretching.differing(model.description, target, saved.arrangement)
    after = start(model, decoder, [target], before.latents)
    after = stretching.into_spans(model, decoder, after, sizes, saved.detail)
    change = np.zeros((saved.layout.vertex_starts[-1], 3))
    if model.priors:
        change = template_change(saved, before, after, model.description.labels)
    return rearrange(binding, before, keypoints, after, change)
