"""Whether a new version of a tool can do more harm. That takes evidence: doubt is not enough."""

from collections.abc import Iterator

from dogudana.core import Definition, Json, Risk
from dogudana.core.pointers import below
from dogudana.diff.changes import Change, Kind, from_to
from dogudana.inference.capabilities import code_parameters, operation_choice
from dogudana.inference.paths import paths_at_any_depth, takes_text
from dogudana.inference.risk import assess, named_risk
from dogudana.schema.walk import alternatives, properties_of, types_of, walk
from dogudana.text import Message, Phrase
from dogudana.text.words import split_name, vocabulary

_PROMISES = {
    "readOnlyHint": True,
    "destructiveHint": False,
    "idempotentHint": True,
    "openWorldHint": False,
}
_FORCING = vocabulary("force overwrite permanent permanently cascade sudo unsafe delete purge")

ROSE = Phrase("Its risk rose from {old} to {new}.", "リスクが {old} から {new} に上がりました。")
UNTOLD = Phrase("unknown", "不明")
RUNS_CODE = Phrase(
    "It now runs the code given in {name}.", "{name} のコードを実行するようになりました。"
)
REACHES_FILES = Phrase(
    "It now takes a file path in {name}.", "{name} でファイルのパスを受け取るようになりました。"
)
DESTROYS = Phrase(
    "It has a new destructive option: {name}.", "破壊的なオプション {name} が加わりました。"
)


def is_riskier(old: Definition, new: Definition) -> bool:
    """Whether a risk that was declared for `old` may be too low for `new`.

    Besides every `riskier` change, that is so when the server first admits to what we had only
    assumed or inferred, since the declaration may have overruled just that guess.
    """
    admits = any(
        new.annotations.get(hint) is (not _PROMISES[hint])
        and old.annotations.get(hint) is not new.annotations[hint]
        for hint in ("readOnlyHint", "destructiveHint")
    )
    return admits or any(risk_changes(old, new))


def risk_changes(old: Definition, new: Definition) -> Iterator[Change]:
    for hint in _withdrawn_promises(old, new):
        message = from_to(hint, old.annotations.get(hint), new.annotations.get(hint))
        yield Change(new.name, Kind.RISKIER, below("/annotations", hint), message)
    if rise := _rise(old, new):
        yield Change(new.name, Kind.RISKIER, "", rise)
    if old.input_schema != new.input_schema:
        for phrase, name in _new_powers(old, new):
            yield Change(new.name, Kind.RISKIER, "/inputSchema", phrase(name=name))


def _rise(old: Definition, new: Definition) -> Message | None:
    now, basis = assess(new)
    if now is Risk.READ or basis == "assumed":
        return None
    was, basis = assess(old)
    if basis == "assumed":
        return ROSE(old=UNTOLD, new=now.value) if now is Risk.DESTRUCTIVE else None
    return ROSE(old=was.value, new=now.value) if now.level > was.level else None


def _withdrawn_promises(old: Definition, new: Definition) -> Iterator[str]:
    before, after = old.annotations, new.annotations
    for hint, promise in _PROMISES.items():
        # MCP gives these two no meaning for a tool that only reads.
        if hint in ("destructiveHint", "idempotentHint") and after.get("readOnlyHint") is True:
            continue
        # An author who gave hints before, and left this one out, has changed their word.
        now_warns = hint == "destructiveHint" and "readOnlyHint" in before and hint not in before
        if (before.get(hint) is promise and after.get(hint) is not promise) or (
            now_warns and after.get(hint) is True
        ):
            yield hint


def _new_powers(old: Definition, new: Definition) -> Iterator[tuple[Phrase, str]]:
    """Only by what can now be sent. A parameter that is just explained better is none."""
    before, after = _fields(old.input_schema), _fields(new.input_schema)
    opened = {
        name
        for name, schema in after.items()
        if name not in before or (takes_text(schema) and not takes_text(before[name]))
    }
    if opened:
        for phrase, find in ((RUNS_CODE, code_parameters), (REACHES_FILES, paths_at_any_depth)):
            found = find(new)
            gained = [name for name in found if name.rpartition(".")[2] in opened]
            if gained and len(found) > len(find(old)):  # Otherwise one was renamed.
                yield from ((phrase, name) for name in gained)
    for name, schema in after.items():
        if name not in before and not _FORCING.isdisjoint(split_name(name)[:1]):
            forms = alternatives(schema, new.input_schema)
            is_switch = any("boolean" in types_of(form) for form in forms)
            if is_switch and new.annotations.get("readOnlyHint") is not True:
                yield DESTROYS, name
    if (choice := operation_choice(new)) and choice.complete:
        had = operation_choice(old)
        if choice.parameter not in before or (had and had.complete):
            for value in choice.values:
                if not (had and value in had.values) and named_risk(value) is Risk.DESTRUCTIVE:
                    yield DESTROYS, f"{choice.parameter}={value}"


def _fields(schema: Json) -> dict[str, Json]:
    """The parameters at every depth, by their own names."""
    return {name: one for _, holder in walk(schema) for name, one in properties_of(holder).items()}
