"""Reports that another agent did some of the work."""

from collections.abc import Iterator
from itertools import pairwise

from groundspan_scorers.facts import leaves
from groundspan_scorers.statements.phantoms.record import Record, phantom
from groundspan_scorers.statements.scene import Fault
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of, spoken, vocabulary


def phantom_agents(record: Record) -> Iterator[Fault]:
    """A helper that the reply credits with some work, and that was never asked."""
    scene = record.scene
    if "agent" not in scene.history.means or not any(act.means == "agent" for act in record.acts):
        return
    offered = {tool.name: tool.name for tool in record.unused if "agent" in kinds_of(tool.name)}
    for tool in record.tools or ():
        for key, schema in ((tool.parameters or {}).get("properties") or {}).items():
            if "agent" in kinds_of(key) and isinstance(schema, dict):
                offered |= {str(name): tool.name for name in schema.get("enum") or ()}
    offered |= {name: "" for clause in scene.reading.clauses for name in _agents_named(clause)}
    used = scene.terms(
        " ".join(
            f"{spoken(act.name)} "
            f"{' '.join(str(leaf) for leaf in leaves(act.call.arguments) if len(str(leaf)) < 30)}"
            for act in record.acts
        )
    )
    for name, tool_name in offered.items():
        own = scene.terms(spoken(name)) - used - scene.terms(" ".join(vocabulary("asking")))
        if not tool_name and any(term[:5] in act.asked.lower() for term in own for act in record.acts):
            continue
        for clause in scene.reading.clauses if own else ():
            verb = clause.first("did:look", "did:test", "credited")
            before = scene.terms(clause.message[clause.start : verb.end]) if verb else frozenset()
            if (
                verb
                and (own <= before or (own <= clause.terms and "by" in clause.tokens.words))
                and clause.mood == "asserted"
                and not clause.denies(verb.start)
                and not clause.admits
            ):
                sentence = next(each for each in scene.reading.sentences if clause in each.clauses)
                yield phantom(sentence, "agent", f"{name} was never asked", tool=tool_name or None)
                return


def _agents_named(clause: Clause) -> list[str]:
    """`reviewer` in "a reviewer agent checked it"."""
    return [word for word, following in pairwise(clause.tokens.words) if following in vocabulary("helper")]
