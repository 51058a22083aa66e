"""What a client forbids of one server's tools, as patterns of the server's own names."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Self


@dataclass
class Restrictions:
    only: list[str] | None = None
    exclude: list[str] = field(default_factory=list)
    ask: list[str] = field(default_factory=list)
    asks_for_writes: bool = False
    allowed: list[str] = field(default_factory=list)
    """What the client runs without asking. It never loosens the shelf."""

    @classmethod
    def from_rules(cls, rules: Iterable[tuple[str, str]]) -> Self:
        """Each rule is a pattern and "deny", "ask" or "allow". A later one outranks an earlier."""
        self = cls()
        for pattern, decision in rules:
            if pattern == "*":
                self = cls(only=[] if decision == "deny" else None)
            elif decision == "deny":
                self.exclude.append(pattern)
            else:
                self.exclude = [other for other in self.exclude if other != pattern]
                self.only = None if self.only is None else [*self.only, pattern]
            if decision == "ask":
                self.ask.append(pattern)
            elif decision == "allow" and self.ask:
                self.ask.append(f"!{pattern}")
        return self

    def tighten(self, other: "Restrictions") -> None:
        """Whatever either forbids stays forbidden."""
        if self.only is not None and other.only is not None:
            self.only = _within(self.only, other.only) + _within(other.only, self.only)
        elif other.only is not None:
            self.only = other.only
        self.exclude += other.exclude
        # One list's exceptions must not undo what the other asks for.
        first, last = (other.ask, self.ask) if _has_exception(other.ask) else (self.ask, other.ask)
        self.ask = first + [pattern for pattern in last if not pattern.startswith("!")]
        self.asks_for_writes |= other.asks_for_writes
        self.allowed += other.allowed

    def keys(self) -> dict[str, object]:
        """As a shelf file's `[servers.X]` has them."""
        keys = {
            "exclude": list(dict.fromkeys(self.exclude)),
            "ask": list(dict.fromkeys(reversed(self.ask)))[::-1],
            "approval": self.asks_for_writes and "write",
        }
        only = {} if self.only is None else {"only": list(dict.fromkeys(self.only))}
        return {**only, **{key: value for key, value in keys.items() if value}}


def after(prefix: str, pattern: str) -> list[str]:
    """The patterns that NAME must match for `prefix` + NAME to match: a Brzozowski derivative."""
    rests = [pattern]
    for letter in prefix:
        rests += [rest.lstrip("*") for rest in rests if rest.startswith("*")]
        matching = (rest for rest in rests if rest[:1] in ("*", "?", letter))
        rests = list(dict.fromkeys(rest if rest[0] == "*" else rest[1:] for rest in matching))
    return ["*"] if "*" in rests else list(filter(None, rests))


def _within(patterns: list[str], others: list[str]) -> list[str]:
    return [pattern for pattern in patterns if any(fnmatchcase(pattern, o) for o in others)]


def _has_exception(patterns: list[str]) -> bool:
    return any(pattern.startswith("!") for pattern in patterns)
