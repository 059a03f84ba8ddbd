"""The one way in for a contract, wherever it comes from."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import ValidationError

from groundspan_core.contract.artifacts import with_artifacts
from groundspan_core.contract.mistakes import Mistake, invalid_parts
from groundspan_core.contract.model import Contract
from groundspan_core.contract.references import bad_references
from groundspan_core.errors import ContractError

if TYPE_CHECKING:
    from groundspan_core.contract.document import Location

ContractSource = str | PathLike[str] | Mapping[str, Any] | Contract
Place = Callable[["Location"], str]

_MISTAKES_SHOWN = 10


class Parsed(NamedTuple):
    contract: Contract
    place: Place
    """Gives `file:line` for a location."""


def load_contract(source: ContractSource, *, allow_draft: bool = False) -> Contract:
    """Read a YAML or JSON file, or check a mapping or a Contract. A GroundEval config is one too.

    Raises:
        ContractError: with a line for each mistake, or because it is an unreviewed draft.
    """
    contract, place = parse_contract(source)
    mistakes = list(bad_references(contract))
    if contract.is_draft and not allow_draft:
        advice = "Read it, then set `reviewed: true` or run `groundspan validate --mark-reviewed` on it."
        location = ("groundeval",) if contract.reviewed is None else ("reviewed",)
        mistakes.append((location, f"this contract is a draft. {advice}"))
    if mistakes:
        raise _refusal(mistakes, place)
    return contract


def parse_contract(source: ContractSource) -> Parsed:
    """A well-formed contract with its artifacts, whose references are still unchecked."""
    if isinstance(source, Contract | Mapping):
        return _parsed(source, lambda _: "contract", Path())

    from groundspan_core.contract.document import read_document

    path = Path(source).expanduser()
    document = read_document(path)
    if document.value is None:
        raise ContractError(f"{document.name}: the contract is empty. The least it can say is `contract: 1`.")

    def place(location: "Location") -> str:
        if location[:1] == ("tasks",) and ("tasks",) not in document.lines:
            location = ("task_contracts", *location[1:])
        return document.place(location)

    return _parsed(document.value, place, path.parent)


def _parsed(given: Any, place: Place, home: Path) -> Parsed:
    if isinstance(given, Contract) and any(given.corpus(task) for task in (None, *given.tasks)):
        return Parsed(given, place)  # Its folders were found from its file, which is no longer known.
    if isinstance(given, Mapping) and isinstance(name := given.get("calibration"), str):
        given = {**given, "calibration": _calibration(home / Path(name).expanduser(), place)}
    try:
        contract = Contract.model_validate(dict(given) if isinstance(given, Mapping) else given)
    except ValidationError as error:
        raise _refusal(invalid_parts(error), place) from None
    return Parsed(with_artifacts(contract, home), place)


def _calibration(path: Path, place: Place) -> Any:
    """The file's content takes the place of its name, so that the digest covers it."""
    from groundspan_core.contract.document import read_document

    if not path.is_file():
        raise _refusal([(("calibration",), f"the `calibration` file {path} does not exist.")], place)
    return read_document(path).value


def _refusal(mistakes: Iterable[Mistake], place: Place) -> ContractError:
    lines = [f"{place(location)}: {cause}" for location, cause in mistakes]
    if len(lines) > _MISTAKES_SHOWN:
        lines[_MISTAKES_SHOWN:] = [f"and {len(lines) - _MISTAKES_SHOWN} more"]
    return ContractError("\n".join(lines))
