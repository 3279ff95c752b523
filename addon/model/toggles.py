"""Which arrangement a toggle leads to, and which toggles a shape offers."""

from collections.abc import Iterator, Sequence

from ..errors import ShapewrightError
from ..runtime.keeping import kept
from .assortment import Assortment
from .description import NONE, Arrangement, Description
from .kit import Condition

MOST_NAMED = 6  # options of one group, in a message


def spelt(condition: Condition) -> str:
    """As in `back=pad or shell, and seat=board`."""
    lists = (
        ", ".join([*options[:MOST_NAMED], *["another"] * (len(options) > MOST_NAMED)])
        for options in condition.values()
    )
    return ", and ".join(
        f"{group}={' or '.join(each.rsplit(', ', 1))}"
        for group, each in zip(condition, lists, strict=True)
    )


def _held(assortment: Assortment, current: Arrangement, wishes: Condition) -> Iterator[Condition]:
    """What a change leaves alone, from the most to the least. The size stays. A guarded group
    may go to another of the style's own options, and to any if a stronger one is changed."""
    defining, own = list(assortment.kit.defining), assortment.own[current.style]
    sizes = {g: [current.option(g)] for g in assortment.size_groups if g not in wishes}
    kept = assortment.guarded(wishes)
    yield {g: [current.option(g)] for g in kept} | sizes
    yield (wider := {g: [current.option(g), *own[g]] for g in kept}) | sizes
    if changed := [g for g in defining if g in wishes and current.option(g) not in wishes[g]]:
        yield {g: wider[g] for g in defining[: defining.index(changed[0])] if g in kept} | sizes


def _distance(a: Arrangement, b: Arrangement, wished: Condition) -> tuple[int, int]:
    """How many other groups swap one kind for another, then how many come or go."""
    changes = [
        (x, b.options[g]) for g, x in a.options.items() if x != b.options[g] and g not in wished
    ]
    return sum(NONE not in change for change in changes), len(changes)


def nearest(
    description: Description, current: Arrangement, wishes: Condition
) -> Arrangement | None:
    """The arrangement that meets the wishes with the least other change, if any does."""
    if not (assortment := description.assortment):
        listed = description.styles[current.style].arrangements
        fitting = (a for a in listed if a.meets(wishes))
        return min(
            fitting, key=lambda a: (_distance(current, a, wishes), -a.probability), default=None
        )
    for held in _held(assortment, current, wishes):
        if found := assortment.likeliest(current.style, {**held, **wishes}, current.options):
            return found
    return None


def refusal(
    description: Description, current: Arrangement, wishes: Condition, asked: str
) -> ShapewrightError:
    """What would have to change, for wishes that have no nearest arrangement."""
    text, assortment = f"This {description.styles[current.style].title}", description.assortment
    if not (assortment and assortment.kit.allows(wishes)):
        return ShapewrightError(f"{text} cannot have {asked}.")
    needed = assortment.kit.obstacles(wishes, [*_held(assortment, current, wishes)][-1])
    return ShapewrightError(f"{text} cannot have {asked}: that needs {spelt(needed)}.")


def _options(description: Description, current: Arrangement, group: str) -> list[str]:
    if assortment := description.assortment:
        return assortment.ranked(current.style, group, assortment.kit.groups[group])
    return description.styles[current.style].groups.get(group, [])


@kept(256)
def offered(description: Description, current: Arrangement, group: str) -> list[str]:
    """Every option of the group that fits, the style's own first."""
    options = _options(description, current, group)
    return [option for option in options if nearest(description, current, {group: [option]})]


@kept(16)
def toggles(description: Description, current: Arrangement) -> list[str]:
    """The groups that offer this shape a choice."""
    others = {g: [o for o in description.groups[g] if o != x] for g, x in current.options.items()}
    return [g for g, options in others.items() if nearest(description, current, {g: options})]


@kept(256)
def can_drop(description: Description, current: Arrangement, group: str) -> bool:
    wishes = {group: [NONE]}
    without = nearest(description, current, wishes) if NONE in description.groups[group] else None
    return without is not None and _distance(current, without, wishes)[0] == 0


def _wanted(description: Description, current: Arrangement, group: str) -> Sequence[str]:
    """The options that a toggle may lead to, when it names none."""
    if (now := current.option(group)) == NONE:
        return [option for option in _options(description, current, group) if option != NONE]
    if can_drop(description, current, group):
        return [NONE]
    kinds = [option for option in offered(description, current, group) if option != NONE]
    others = kinds[kinds.index(now) + 1 :] + kinds[: kinds.index(now)]
    return others[:1] or [option for option in description.groups[group] if option != now]


def toggled(
    description: Description, current: Arrangement, group: str, option: str = ""
) -> Arrangement:
    """The nearest arrangement with that option. With none named, a part that can be absent is
    added or taken away, and one that cannot, such as the base, goes to its next kind."""
    style, kit = description.styles[current.style], description.assortment
    if group not in (groups := description.groups if kit else style.toggles):
        others = ", ".join(groups)
        raise ShapewrightError(
            f"A {style.title} has no choice of {group}. It can change: {others}."
        )
    if option and option not in (known := (description.groups if kit else style.groups)[group]):
        options = ", ".join(known)
        raise ShapewrightError(f"No {option!r} for its {group}. Choose from: {options}.")
    wanted = [option] if option else _wanted(description, current, group)

    def cost(each: Arrangement) -> tuple[int, bool, int, float]:
        swaps, changes = _distance(current, each, {group: wanted})
        return swaps, each.option(group) not in style.groups[group], changes, -each.probability

    found = (nearest(description, current, {group: [each]}) for each in wanted)
    if best := min(filter(None, found), key=cost, default=None):
        return best
    asked = f"{group}={option}" if option else f"other {group}" if current.has(group) else group
    raise refusal(description, current, {group: wanted}, asked)


def matching(
    description: Description, current: Arrangement, group: str, option: str, *, any_kind: bool
) -> Arrangement:
    """The arrangement that follows another shape's toggle to that option. With `any_kind`, a part
    of this style's own kind will do."""
    if current.option(group) == option or (any_kind and current.has(group)):
        return current
    is_own = option in description.styles[current.style].groups.get(group, ())
    if any_kind and not (is_own and nearest(description, current, {group: [option]})):
        option = ""
    return toggled(description, current, group, option)
