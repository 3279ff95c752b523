"""The Sample operator."""

from typing import Any

import numpy as np

from ..sampling import Sampler
from . import objects, settings
from .base import Operator


class Sample(Operator):
    """Add new shapes in a grid at the 3D cursor"""

    bl_idname = "shapewright.sample"
    bl_label = "Sample"
    __annotations__ = settings.SAMPLING | settings.DIMENSIONS

    def run(self, context: Any) -> str:
        model = settings.running_model(context, self.model)
        sampler = Sampler(model, settings.request(self, 1 / objects.units_a_metre(context)))
        made, widest = [], 0.0
        with objects.ObjectMaker(context, model, self.model) as maker:
            for index, shape in enumerate(sampler.shapes(range(self.count))):
                title = model.description.styles[shape.arrangement.style].title
                name = f"{title} {self.seed}-{index}"
                made.append(
                    maker.make(shape, name, separate=self.separate_parts, asset=self.mark_assets)
                )
                widest = max(widest, *(float(np.ptp(shape.positions[:, i])) for i in (0, 1)))
        objects.place_in_grid(context, made, widest * maker.scale, context.scene.cursor.location)
        objects.select_only(context, made)
        return f"Sampled {len(made)} on {model.runtime.device.title}"
