"""The rules, as `<group>/<rule>.py`. A group's `__init__` holds what its rules share."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from dogudana.audit.rule import REGISTERED, Rule
from dogudana.text import Phrase, SetupError, nearest

UNKNOWN_RULE = Phrase(
    "No audit rule is called `{name}`. Did you mean `{nearest}`? `dogudana rules` lists them.",
    "`{name}` という監査ルールはありません。`{nearest}` でしょうか。一覧は `dogudana rules` "
    "で見られます。",
)


@cache
def all_rules() -> dict[str, Rule]:
    """Importing a rule's module registers it."""
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        import_module(module.name)
    return dict(sorted(REGISTERED.items()))


def rule_named(name: str) -> Rule:
    rules = all_rules()
    if found := rules.get(name.replace("_", "-")):
        return found
    near = nearest(name, rules, limit=1, cutoff=0)
    raise SetupError(UNKNOWN_RULE(name=name, nearest=near[0]))


def chosen_rules(select: Iterable[str] = (), ignore: Iterable[str] = ()) -> list[Rule]:
    """Those selected, or else all, without those ignored."""
    ignored = {rule_named(name).name for name in ignore}
    selected = {rule_named(name).name for name in select} or all_rules().keys()
    return [rule for name, rule in all_rules().items() if name in selected and name not in ignored]
