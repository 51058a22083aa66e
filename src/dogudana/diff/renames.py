"""Which added tools are likely to be removed ones under new names."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dogudana.core import Definition
from dogudana.text.words import singular, split_name, words

_LEAST_LIKENESS = 0.5
_MOST_SHARING = 20
"""A feature that more tools share points to none of them, and would make this quadratic."""


class _Features(NamedTuple):
    name: frozenset[str]
    parameters: frozenset[str]
    description: frozenset[str]


def likely_renames(removed: Sequence[Definition], added: Sequence[Definition]) -> dict[str, str]:
    """New names by old ones. The most alike are paired first."""
    if not (removed and added):
        return {}
    features = {one.name: _features(one) for one in added}
    index = defaultdict[object, list[str]](list)
    for name, own in features.items():
        for key in _keys(own):
            index[key].append(name)
    pairs = []
    for old in removed:
        own = _features(old)
        sharing = (index[key] for key in _keys(own) if len(index[key]) <= _MOST_SHARING)
        for name in {name for names in sharing for name in names}:
            if (likeness := _likeness(own, features[name])) >= _LEAST_LIKENESS:
                pairs.append((-likeness, old.name, name))
    renames: dict[str, str] = {}
    for _, old_name, name in sorted(pairs):
        if old_name not in renames and name in features:
            del features[name]
            renames[old_name] = name
    return renames


def _features(definition: Definition) -> _Features:
    return _Features(
        frozenset(map(singular, split_name(definition.name))),
        frozenset("".join(split_name(name)) for name in definition.parameters),
        frozenset(words(definition.description[:300])),
    )


def _keys(features: _Features) -> list[object]:
    return [*features.name, *filter(None, features), *(word[-4:] for word in features.name)]


def _likeness(old: _Features, new: _Features) -> float:
    """Names that say the same are enough. Otherwise parameters and descriptions must agree too."""
    name = _overlap(old.name, new.name)
    is_extended = min(len(old.name), len(new.name)) > 1 and (
        old.name < new.name or new.name < old.name
    )
    rest = _overlap(old.parameters, new.parameters) + _overlap(old.description, new.description)
    return (name if name == 1 or is_extended else 0.4 * name) + 0.3 * rest


def _overlap(these: frozenset[str], those: frozenset[str]) -> float:
    """The Jaccard index, where a word also matches a compound, as `sheet` does `worksheet`."""
    lost, gained = these - those, those - these
    compounds = sum(
        any(min(len(a), len(b)) > 3 and (a.endswith(b) or b.endswith(a)) for b in gained)
        for a in (lost if len(lost) * len(gained) < 100 else ())
    )
    shared = len(these & those) + min(compounds, len(gained))
    return shared / (len(these) + len(those) - shared) if these or those else 0.5
