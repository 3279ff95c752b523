"""A kit's latents as the measurements that they stand for, such as a leg's thickness."""

import json

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError, reading
from ..model.model import Model
from ..model.sets import Bounds
from ..runtime.folder_files import read_model_file

FILE = "measurements.json"


class Design:
    def __init__(self, model: Model, style: str, latents: Floats) -> None:
        """From the style's own latents [L]."""
        if not (priors := model.priors):
            raise ShapewrightError(f"{model.folder} is not a model of a kit.")
        self._priors, self._style = priors, style
        with reading(model.folder / FILE):
            scales = json.loads(read_model_file(model.folder, FILE))
            self._centres, self._deviations = np.array(list(scales.values()), float).T
            values = self._centres + self._deviations * priors.shared(style, latents)
        self.measurements: dict[str, float] = dict(zip(scales, values.tolist(), strict=True))

    def keep_within(self, bounds: Bounds) -> None:
        for name in bounds.keys() & self.measurements.keys():
            low, high = bounds[name]
            self.measurements[name] = min(max(self.measurements[name], low), high)

    @property
    def latents(self) -> Floats:
        """[1, L]"""
        values = np.array([list(self.measurements.values())])
        return self._priors.own(self._style, (values - self._centres) / self._deviations)
