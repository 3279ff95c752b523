"""The chair corpus."""

from ..catalogue import Catalogue
from ..finishes import FINISHES
from . import bentwood, joined, office, shells, stick, tubular, upholstered

CHAIRS = Catalogue(
    name="chair",
    families=tuple(
        family
        for module in (joined, stick, bentwood, upholstered, shells, tubular, office)
        for family in module.FAMILIES
    ),
    finishes=FINISHES,
)
