"""Reads a folder of labelled answers: one JSON Lines file a set.

A record is `{"id", "question", "evidence": [text…], "answer", "hallucinated": bool}`, with or without
`"spans": [[start, end]…]`. An id such as `set/source/item` keeps the answers from one source together.
"""

import json
import sys
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from groundspan_core.trajectory import Step, Trajectory


@dataclass(frozen=True)
class Labelled:
    source: str
    trajectory: Trajectory
    hallucinated: bool
    spans: list[tuple[int, int]] | None
    """The unfounded stretches of the answer, where those were marked."""

    @property
    def is_held_out(self) -> bool:
        """True for a third of the sources, which no fitting or tuning may see."""
        return int(sha256(self.source.encode()).hexdigest(), 16) % 3 == 0


def read_sets(folder: Path) -> dict[str, list[Labelled]]:
    sets = {path.stem: _read(path) for path in sorted(folder.glob("*.jsonl"))}
    if not any(sets.values()):
        sys.exit(f"{folder} holds no .jsonl file of labelled answers")
    return sets


def _read(path: Path) -> list[Labelled]:
    records = []
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    records.append(_labelled(line, f"{path.stem}:{number}"))
            except KeyError as error:
                sys.exit(f"{path}, line {number}: the record has no {error}")
            except (ValueError, TypeError) as error:
                sys.exit(f"{path}, line {number}: {error}")
    return records


def _labelled(line: str, fallback_id: str) -> Labelled:
    record = json.loads(line)
    evidence, answer, label = record["evidence"], record["answer"], record["hallucinated"]
    if label not in (True, False):
        raise ValueError(f'"hallucinated" must be true or false, not {label!r}')
    run_id, question = str(record.get("id", fallback_id)), record.get("question")
    steps = [
        Step(kind="user", text=question),
        *(
            Step(kind="document", text=text)
            for text in ([evidence] if isinstance(evidence, str) else evidence)
        ),
        Step(kind="said", text=answer),
    ]
    spans = record.get("spans")
    return Labelled(
        source=run_id.split("/")[1] if run_id.count("/") > 1 else run_id,
        trajectory=Trajectory(run_id=run_id, prompt=question, final_answer=answer, steps=steps),
        hallucinated=bool(label),
        spans=None if spans is None else [(int(start), int(end)) for start, end in spans],
    )
