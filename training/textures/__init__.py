"""The materials' tiling maps of colour, normals and roughness, all drawn by code."""

from . import cloths, coatings, leather, wickers, woods
from .layers import LAYERS

__all__ = ["LAYERS", "cloths", "coatings", "leather", "wickers", "woods"]
