"""Learn the weights of `dogudana.inference.scorer` from the examples in `risk_examples/`.

python scripts/train_risk.py

A model wrote and labelled the examples. A heading such as `[note harmful]` gives the part of a
definition and the label of the lines below it:

    job                  name | First sentence, if it has one.
    note                 A later sentence.
    parameter            name: Note. A switch is `name?`, a number `name#`, a list `name*`,
                         and a choice `name=one,other`.
    parameter-of-change  The same, in a tool that changes something.

To mend a wrong risk, add a few examples of its kind in your own words, harmless ones as well as
harmful ones, and compare `python -m benchmarks.risk` before and after.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import fsum
from pathlib import Path

from dogudana.inference import scorer
from dogudana.inference.effects import sentences
from dogudana.text.words import stem

EXAMPLES = Path(__file__).with_name("risk_examples")
PASSES = 20
SLACK = 0.25
"""More of it fits the examples less closely."""
LEAST_WEIGHT = 4
"""In hundredths. Smaller weights change few answers, and would only lengthen the file."""


def features_of(part: str, line: str) -> set[str]:
    text = ". ".join(sentences(line)).lower()
    if part == "job":
        name, _, sentence = text.partition(" |")
        return scorer.job_features(name, sentence)
    if part == "note":
        return scorer.note_features(text)
    head, _, note = text.partition(":")
    name, _, values = head.partition("=")
    return scorer.parameter_features(
        name,
        note.strip(),
        values.split(",") if values else (),
        name[-1] == "?",
        part == "parameter",
    )


def sections(file: Path) -> Iterator[tuple[str, str]]:
    """Each line, after its heading."""
    heading = ""
    for line in filter(None, file.read_text(encoding="utf-8").splitlines()):
        if line.startswith("["):
            heading = line.strip("[]")
        else:
            yield heading, line


def examples() -> Iterator[tuple[set[str], int]]:
    """Each one's features, with 1 if it is harmful and -1 if not."""
    for file in sorted(EXAMPLES.glob("*-harm*.txt")):
        for heading, line in sections(file):
            part, label = heading.split()
            yield features_of(part, line), {"harmful": 1, "harmless": -1}[label]
            if label == "harmless" and part in ("job", "note"):
                for clause in scorer.later_clauses(line.lower()):
                    yield scorer.note_features(clause), -1


def kinds_of_words() -> dict[str, list[str]]:
    """For each word's feature, those of its kinds. Words of a kind learn from one another."""
    kinds = defaultdict(list)
    for kind, line in sections(EXAMPLES / "word-kinds.txt"):
        for word in {stem(word).rstrip("ー") for word in line.split()}:
            for mark in scorer.MARKS:
                if (shared := f"{mark}<{kind}>") not in kinds[mark + word]:
                    kinds[mark + word].append(shared)
    return dict(kinds)


def train(labelled: list[tuple[set[str], int]]) -> dict[str, int]:
    """A linear support vector machine with squared loss, by coordinate descent on its dual."""
    kinds, rows = kinds_of_words(), []
    seen = Counter(own for features, _ in labelled for own in features)
    for features, sign in labelled:
        # A pair of words that was seen once would only memorise its example.
        kept = [own for own in sorted(features) if seen[own] > 1 or " " not in own]
        counts = Counter(one for own in kept for one in (own, *kinds.get(own, ())))
        scale = sign * scorer.scale(features)
        rows.append({feature: count * scale for feature, count in counts.items()})
    weights: dict[str, float] = defaultdict(float)
    pulls, order, shuffler = [0.0] * len(rows), list(range(len(rows))), random.Random(0)
    for _ in range(PASSES):
        shuffler.shuffle(order)
        for at in order:
            row = rows[at]
            margin = fsum(weights[feature] * value for feature, value in row.items())
            size = fsum(value * value for value in row.values())
            step = max((1 - margin - SLACK * pulls[at]) / (size + SLACK), -pulls[at])
            pulls[at] += step
            for feature, value in row.items():
                weights[feature] += step * value
    # A kind's weight goes to its words, so that scoring needs no kinds.
    rounded = {
        own: round(100 * fsum(weights[one] for one in (own, *kinds.get(own, ()))))
        for own in sorted({*kinds, *seen})
    }
    return {feature: weight for feature, weight in rounded.items() if abs(weight) >= LEAST_WEIGHT}


if __name__ == "__main__":
    text = json.dumps(train(list(examples())), ensure_ascii=False, indent=0, separators=(",", ":"))
    scorer.WEIGHTS.write_text(text + "\n", encoding="utf-8")
