"""How much harm a tool can do, told from its definition."""

import re
from collections.abc import Iterable
from itertools import takewhile

from dogudana.core import Definition, JsonObject, Risk, RiskBasis
from dogudana.inference.capabilities import code_parameters, operation_choice
from dogudana.inference.paths import path_parameters
from dogudana.inference.patterns import Clued
from dogudana.inference.verbs import (
    ALSO_NOUNS,
    ONLY_VERBS,
    RISK_OF_VERB,
    RUNNING,
    VERB_OF_STEM,
    cjk_verbs,
    name_verbs,
    opening,
    said_verbs,
    side_effects,
)
from dogudana.schema.parameters import described, pieces_of
from dogudana.schema.walk import required_of
from dogudana.text.words import singular, split_name, stem, vocabulary, words

# A name or a sentence that ends in one of these, and has no verb, only tells something.
_FACTS = vocabulary("""
    status info information stat statistic history log detail summary metadata schema metric doc
    documentation version health tree overview balance price weather snapshot screenshot usage
    blame analytic report result data insight trend ranking breakdown changelog diagnostic guide
    capability analysis timeline comparison structure context doctor screen
""")
# These are as often nouns, but a description that opens with one speaks of an act.
_ACTS = vocabulary("""
    build record log seed test format sort clean empty flag rate comment sign issue order place
    select type confirm protect hide load mount fix repair bookmark draft compose
""")
# What these take or open, they hand to the caller.
_HANDING = vocabulary("take capture export dump print give report generate open")
_QUESTIONS = vocabulary("is has can whether what which who how where")
_TELLING = _QUESTIONS | vocabulary("current latest recent nearest")
_PLAIN_READS = vocabulary("get list search find")
# Running one of these is a way to read.
_INQUIRIES = vocabulary("audit report search diagnostic info status")
_WRITERS_INPUTS = vocabulary("dryrun confirm idempotencykey apply")
_NOUN_PHRASE = re.compile(r"\w+s (?:of|for|in|on|by|from|about|that)\b")
# A verb that reads in a description may act in a name: "Returns the order", but `return_order`.
_ACTING_NAME = re.compile(r"check (?:in|out|off)\b|(?:return|provide|answer) ")
# Generating an image or a key leaves something behind; generating one of these does not.
_TEXTS = vocabulary("""
    code snippet password uuid chart graph diagram summary locator query sql hash url regex
""")
_FETCHING = frozenset(words("get retrieve fetch search analyze look find 取得 検索"))
_READ_ONLY = Clued(
    r"\bread[- ]?only\b(?! (?:mode|flag|field|access is))|\bonly select\b|\bselect[- ]only\b"
    r"|\ba select (?:query|statement)|no side[- ]effects|読み?取り?専用|参照専用|参照のみ"
    r"|\bmakes no changes\b|\b(?:does not|doesn't|never) (?:change|modif(?:y|ie))s? anything\.",
    re.I,
    clues="only|select|effects|no changes|anything|専用|参照のみ",
)
_SAVES = re.compile(
    r"\b(?:sav(?:e|ed|ing)|writ(?:e|ten)|output|destination|download)\b|保存|出力先", re.I
)
_WORST_FIRST = (Risk.DESTRUCTIVE, Risk.WRITE, Risk.READ)
_DETERMINERS = vocabulary("a an the this one all")
_HARMLESS = re.compile(r"\btest (?:\w+ )?connection|\brandom\b|(?:thinking|reasoning)$")
_OVERWRITES = re.compile(r"overwrit|上書き", re.I)


def assess(
    definition: Definition,
    *,
    is_own: bool = False,
    part: str | None = None,
    fixed: JsonObject | None = None,
) -> tuple[Risk, RiskBasis]:
    risk, basis = _assess(definition)
    # The verb of a part's name says what its job is, and can only raise the risk.
    verbs = name_verbs(part)[:1] if part else []
    if verbs and (named := risk_of_verbs(verbs)).level > risk.level:
        return named, "inferred"
    return risk, basis


def _assess(definition: Definition) -> tuple[Risk, RiskBasis]:
    """The author's word, unless the name belies it; else our own reading."""
    hints = definition.annotations
    read_only, destructive = hints.get("readOnlyHint"), hints.get("destructiveHint")
    if read_only is True:
        if named_risk(definition.name) is Risk.DESTRUCTIVE:
            return Risk.DESTRUCTIVE, "inferred"
        return Risk.READ, "annotations"
    if destructive is True:
        return Risk.DESTRUCTIVE, "annotations"
    inferred = infer(definition)
    # In MCP a tool that only adds is not destructive, even if what it adds is a payment or a mail.
    if inferred is not Risk.DESTRUCTIVE and read_only is False:
        return Risk.WRITE, "annotations"
    return inferred, "inferred"


def infer(definition: Definition) -> Risk:
    """From the name, description and schema alone. What can't be told is a write."""
    if named_risk(definition.name) is not Risk.READ and code_parameters(definition):
        return Risk.READ if _READ_ONLY.search(definition.description) else Risk.DESTRUCTIVE
    choice = operation_choice(definition)
    chosen = [verb for value in choice.values for verb in name_verbs(value)] if choice else []
    verbs = [*_own_verbs(definition), *chosen, *side_effects(definition.description)]
    # That a tool runs a job "and returns its output" says nothing of what the job does.
    idle = RUNNING | {"return"} if not RUNNING.isdisjoint(verbs[:1]) else RUNNING
    if plain := [verb for verb in verbs if verb not in idle]:
        risk = risk_of_verbs(plain)
    elif _READ_ONLY.search(definition.description):
        risk = Risk.READ
    else:
        reads = _runs_inquiry(definition) if verbs else _only_tells(definition)
        risk = Risk.READ if reads else Risk.WRITE
    if risk is Risk.READ and _changes_all_the_same(definition, verbs):
        return Risk.WRITE
    if risk is Risk.WRITE and _overwrites(definition, verbs):
        return Risk.DESTRUCTIVE
    return risk


def named_risk(name: str) -> Risk | None:
    """The risk that a name states beyond doubt."""
    verbs = [verb for verb in name_verbs(name) if verb not in ALSO_NOUNS and verb not in RUNNING]
    return risk_of_verbs(verbs) if verbs else None


def risk_of_verbs(verbs: Iterable[str]) -> Risk:
    risks = {RISK_OF_VERB[verb] for verb in verbs}
    return next(filter(risks.__contains__, _WORST_FIRST))


def _own_verbs(definition: Definition) -> tuple[str, ...]:
    """The verbs of the name and of the first sentence, less those that the other shows as nouns."""
    named, said = name_verbs(definition.name), said_verbs(definition.description)
    if not named or named[:1] == said[:1]:
        return *named, *said
    if not said:
        if _unknown_verb(definition):
            # In `grade_answer`, "Grades an answer", what looked like the verb is its object.
            return tuple(verb for verb in named if RISK_OF_VERB[verb] is not Risk.READ)
        is_noun = named[0] in ALSO_NOUNS and RISK_OF_VERB[named[0]] is not Risk.READ
        return named[1:] if is_noun and _opens_as_answer(definition) else named
    if risk_of_verbs(said) is Risk.READ:
        # `tag_objects` and `login_status`, where each is said to get something.
        qualifies = named[0] not in ONLY_VERBS and pieces_of(definition.name)[-1] in _FACTS
        return *(named[1:] if named[0] in ALSO_NOUNS or qualifies else named), *said
    if named[0] in _PLAIN_READS and _NOUN_PHRASE.match(opening(definition.description)):
        return *named, *said[1:]  # `list_replies`, "Replies for a message".
    return *named, *said


def _unknown_verb(definition: Definition) -> str | None:
    """The verb that opens the description and is in the name, if it is not among ours."""
    sentence = split_name(opening(definition.description))
    if not sentence or (
        _DETERMINERS.isdisjoint(sentence[1:2]) and singular(sentence[0]) not in _ACTS
    ):
        return None
    pieces = takewhile(lambda piece: piece not in RISK_OF_VERB, split_name(definition.name))
    return next((piece for piece in pieces if stem(piece) == stem(sentence[0])), None)


def _opens_as_answer(definition: Definition) -> bool:
    """As "Whether the job is done", "Latest deploys" and "Status of a sync" do."""
    first, second, *_ = *split_name(opening(definition.description)), "", ""
    return first in _TELLING or (singular(first) in _FACTS and second in ("of", "for", "about"))


def _runs_inquiry(definition: Definition) -> bool:
    return not _INQUIRIES.isdisjoint(pieces_of(definition.name)[-1:])


def _only_tells(definition: Definition) -> bool:
    """With no verb that we know: whether all else speaks of reading, and nothing of change."""
    pieces = [piece for piece in pieces_of(definition.name) if piece != "tool"]
    sentence = split_name(opening(definition.description))
    # "Advance a ticket to its next status" acts, whatever its last word.
    commands = not _DETERMINERS.isdisjoint(sentence[1:2])
    ends = [*pieces[-1:], *map(singular, [] if commands else sentence[-1:])]
    if _HARMLESS.search(" ".join(pieces)):
        return True
    if "generate" in pieces:
        return pieces[-1] in _TEXTS and not _SAVES.search(definition.description)
    if verb := _unknown_verb(definition):
        return verb in _HANDING and not _FACTS.isdisjoint(ends)
    asks = not _TELLING.isdisjoint(split_name(definition.name)[:1])
    if asks or _opens_as_answer(definition) or not _FACTS.isdisjoint(ends):
        return True
    inputs = (opening(described(schema)) for schema in definition.parameters.values())
    text = " ".join([definition.description[:600], *inputs])
    stems = set(words(text))
    verbs = [*(VERB_OF_STEM[term] for term in stems & VERB_OF_STEM.keys()), *cjk_verbs(text)]
    return not _FETCHING.isdisjoint(stems) and risk_of_verbs(verbs) is Risk.READ


def _changes_all_the_same(definition: Definition, verbs: list[str]) -> bool:
    """Whether a tool whose verbs only read shows some other sign of a change."""
    if _leaves_files(definition) or _converts_record(definition, verbs):
        return True
    if not _PLAIN_READS.isdisjoint(verbs):
        return False
    inputs = ("".join(pieces_of(name)) for name in definition.parameters)
    name = " ".join(split_name(definition.name))
    return bool(_ACTING_NAME.match(name)) or not _WRITERS_INPUTS.isdisjoint(inputs)


def _leaves_files(definition: Definition) -> bool:
    """Whether what it reads goes to the disk rather than to the caller."""
    pieces = split_name(definition.name)
    if "git" in pieces and "fetch" in pieces:
        return True
    downloads = "download" in name_verbs(definition.name)
    if downloads and re.search(r"\b(?:disk|local|sav)|保存", definition.description):
        return True
    return any(
        _SAVES.search(" ".join([*split_name(name), described(definition.parameters[name])[:120]]))
        for name in path_parameters(definition)
    )


def _converts_record(definition: Definition, verbs: list[str]) -> bool:
    """Converting a value gives another; converting what has an id changes it where it is kept."""
    ends = (split_name(name)[-1:] for name in required_of(definition.input_schema))
    return verbs[:1] == ["convert"] and any(end in (["id"], ["iid"]) for end in ends)


def _overwrites(definition: Definition, verbs: list[str]) -> bool:
    writes_file = verbs[:1] == ["write"] and "file" in map(singular, split_name(definition.name))
    return writes_file or bool(_OVERWRITES.search(opening(definition.description)))
