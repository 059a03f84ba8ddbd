"""Finds and reads the artifacts that a contract refers to."""

from collections.abc import Collection, Iterator
from pathlib import Path

from groundspan_core.contract.model import Contract
from groundspan_core.contract.task import Task
from groundspan_core.corpus import MemoryCorpus, read_artifacts

DEFAULT_FOLDER = "./data"


def with_artifacts(contract: Contract, home: Path, own_files: Collection[Path] = ()) -> Contract:
    """The contract with each corpus that exists. A folder is sought in `home`, then in the current one.

    `own_files` are the contract's, which hold the answers and may hold a key, and so are no artifacts.
    """
    corpora: dict[str | None, MemoryCorpus] = {}
    read: dict[Path, MemoryCorpus] = {}
    for task, name in _wanted_folders(contract):
        places = (base / Path(name).expanduser() for base in (home, Path()))
        if folder := next((place for place in places if place.exists()), None):
            if folder not in read:
                read[folder] = read_artifacts(folder, without=own_files)
            corpora[task] = read[folder]
    corpora |= {task.name: _fixtures(task) for task in contract.tasks if task.fixtures}
    return contract.with_corpora(corpora) if corpora else contract


def needs_artifacts(task: Task) -> bool:
    """Whether it has ground truth that only a folder can supply."""
    return not task.fixtures and any(item.ground_truth_field for item in task.preconditions)


def locate(ground_truth_field: str, corpus: MemoryCorpus | None) -> tuple[str, str]:
    """An artifact's id and the path within it. An id may itself hold dots."""
    parts = ground_truth_field.split(".")
    known = (n for n in range(len(parts), 0, -1) if corpus and corpus.fetch(".".join(parts[:n])) is not None)
    length = next(known, 1)
    name = ".".join(parts[:length])
    return corpus.canonical(name) if corpus else name, ".".join(parts[length:])


def _wanted_folders(contract: Contract) -> Iterator[tuple[str | None, str]]:
    """The default folder is read only for ground truth: many projects keep something else in ./data."""
    sharing = [task for task in contract.tasks if not (task.artifacts_dir or task.fixtures)]
    if contract.artifacts_dir and (sharing or not contract.tasks):
        yield None, contract.artifacts_dir
    elif contract.corpus() is None and any(map(needs_artifacts, sharing)):
        yield None, DEFAULT_FOLDER
    for task in contract.tasks:
        if task.artifacts_dir and not task.fixtures:
            yield task.name, task.artifacts_dir


def _fixtures(task: Task) -> MemoryCorpus:
    corpus = MemoryCorpus()
    for tool, fixture in task.fixtures.items():
        name = corpus.aliases[tool] = fixture.artifact_id or tool
        given = {"subsystem": fixture.subsystem, "timestamp": fixture.timestamp}
        corpus.artifacts[name] = {"id": name, **fixture.returns, **{k: v for k, v in given.items() if v}}
    return corpus
