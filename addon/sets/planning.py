"""A whole set from one chair."""

from __future__ import annotations

from dataclasses import dataclass

from ..editing.latent_editing import LatentEditor
from ..errors import ShapewrightError
from ..model.description import Arrangement
from ..model.model import Model
from ..model.sets import SetRules
from ..shapes.shape import Shape
from ..steps import Steps
from .designs import Design
from .seats import Seat, arrangement_for, seat_for
from .tables import Tables, clearance

HEADROOM = 0.018  # metres between an arm and the apron
SMALL = 0.5  # metres; the width of chair for which a table is first tried


@dataclass(frozen=True)
class SetPlan:
    seats: dict[str, Seat]
    table: Shape
    notes: list[str]  # a sentence on each piece that is not as it was asked for


def rules_of(model: Model) -> SetRules:
    if not (model.set_rules and model.description.assortment):
        raise ShapewrightError(f"No set can be made from a {model.description.name}. Give a chair.")
    return model.set_rules


def _differences(rules: SetRules, name: str, chair: Arrangement, made: Arrangement) -> list[str]:
    changed = (group for group in rules.shared if made.option(group) != chair.option(group))
    options = ", ".join(f"{group}={made.option(group)}" for group in changed)
    return [f"The {name} has {options}, since it cannot have the chair's."] * bool(options)


def planned(editor: LatentEditor, table_model: Model, places: int, finish: str) -> Steps[SetPlan]:
    """`finish` is the table's."""
    model, chair, rules = editor.model, editor.saved.arrangement, rules_of(editor.model)
    design, assortment = (
        Design(model, chair.style, editor.estimate.latents[0]),
        model.description.assortment,
    )
    look = editor.decoder, finish, editor.saved.detail
    tables, (height, tallest) = (
        Tables(table_model, rules, chair, design.measurements, look),
        rules.table_heights,
    )
    yield None
    too_many = ShapewrightError(f"No table of this design has {places} places. Ask for fewer.")
    if not (first := next(tables.for_places(places, SMALL, height), None)):
        raise too_many
    highest, seats, notes, diners = clearance(first, rules) - HEADROOM, {}, [], []
    for done, rule in enumerate(rules.seats):
        yield done / (len(rules.seats) + 1)
        name = rule.name.replace("_", " ")
        if not (target := assortment and arrangement_for(assortment, rules, rule, chair)):
            notes.append(f"This design makes no {name}.")
            continue
        try:
            seats[rule.name] = yield from seat_for(editor, rules, rule, target, highest)
        except ShapewrightError as error:
            notes.append(f"This design makes no {name}. {error}")
            continue
        notes += _differences(rules, name, chair, target)
        diners += [(name, seats[rule.name])] * rule.at_table

    yield len(rules.seats) / (len(rules.seats) + 1)
    # The table rises for arms that could come no lower, if that is enough.
    rises = (seat.arm_height - highest for _, seat in diners)
    height += max([0, *(rise for rise in rises if height + rise <= tallest)])
    table = None if diners else first
    for _, seat in reversed(diners):
        table = table or (yield from tables.seating(places, seat, height))
    if not table:
        raise too_many
    for name, seat in diners:
        if seat.arm_height > clearance(table, rules):
            notes.append(f"The {name} is too high to go under the table.")
    return SetPlan(seats, table, notes)
