"""Which arrangement a toggle leads to."""

from ..errors import ShapewrightError
from .description import NONE, Arrangement, Style


def toggled(style: Style, current: Arrangement, group: str, option: str = "") -> Arrangement:
    """The nearest arrangement with that option. With none named, a part that can be absent is
    added or taken away, and one that cannot, such as the base, goes to its next kind."""
    if group not in style.toggles:
        raise ShapewrightError(
            f"A {style.title} has no choice of {group}. It can change: {', '.join(style.toggles)}."
        )
    options, now = style.groups[group], current.option(group)
    if option and option not in options:
        raise ShapewrightError(f"No {option!r} for its {group}. Choose from: {', '.join(options)}.")
    if option:
        wanted = [option]
    elif now == NONE:
        wanted = [other for other in options if other != NONE]
    elif can_drop(style, current, group):
        wanted = [NONE]
    else:
        kinds = [other for other in options if other != NONE]
        wanted = [kinds[(kinds.index(now) + 1) % len(kinds)]]
    candidates = [a for a in style.arrangements if a.option(group) in wanted]
    return min(candidates, key=lambda a: (_distance(current, a, group), -a.probability))


def matching(
    style: Style, current: Arrangement, group: str, option: str, *, any_kind: bool
) -> Arrangement:
    """The arrangement that follows another shape's toggle to that option. With `any_kind`, a part
    of this style's own kind will do."""
    if current.option(group) == option or (any_kind and current.has(group)):
        return current
    is_offered = option in style.groups.get(group, ())
    return toggled(style, current, group, "" if any_kind and not is_offered else option)


def _distance(a: Arrangement, b: Arrangement, group: str) -> tuple[int, int]:
    """How many other groups swap one kind for another, then how many come or go."""
    changes = [(x, b.options[g]) for g, x in a.options.items() if g != group and x != b.options[g]]
    return sum(NONE not in change for change in changes), len(changes)


def can_drop(style: Style, current: Arrangement, group: str) -> bool:
    without = (a for a in style.arrangements if a.option(group) == NONE)
    return any(_distance(current, a, group)[0] == 0 for a in without)
