"""The table corpus."""

from shapewright.model.description import Dimension

from ..catalogue import Catalogue
from ..finishes import TABLE_FINISHES
from . import families

TABLES = Catalogue(
    name="table",
    families=families.FAMILIES,
    kinds=("table",),
    finishes=TABLE_FINISHES,
    dimensions=(
        Dimension("height", "top", ("top.*",)),
        Dimension("width", "width", ("top.*",)),
        Dimension("depth", "depth", ("top.*",)),
    ),
)
