"""The one way in for a contract, wherever it comes from."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from groundspan_core.contract.mistakes import Mistake, bad_references, invalid_parts
from groundspan_core.contract.model import Contract
from groundspan_core.errors import ContractError

if TYPE_CHECKING:
    from groundspan_core.contract.document import Location

ContractSource = str | PathLike[str] | Mapping[str, Any] | Contract

_MISTAKES_SHOWN = 10


def load_contract(source: ContractSource, *, allow_draft: bool = False) -> Contract:
    """Read a YAML or JSON file, or check a mapping or a Contract.

    Raises:
        ContractError: with a line for each mistake, or because it is marked `reviewed: false`.
    """
    if isinstance(source, Contract | Mapping):
        return _validated(source, lambda _: "contract", allow_draft)

    from groundspan_core.contract.document import read_document

    document = read_document(Path(source).expanduser())
    if document.value is None:
        raise ContractError(f"{document.name}: the contract is empty. The least it can say is `contract: 1`.")
    return _validated(document.value, document.place, allow_draft)


def _validated(given: Any, place: Callable[["Location"], str], allow_draft: bool) -> Contract:
    try:
        contract = Contract.model_validate(dict(given) if isinstance(given, Mapping) else given)
    except ValidationError as error:
        raise _refusal(invalid_parts(error), place) from None
    mistakes = list(bad_references(contract))
    if contract.reviewed is False and not allow_draft:
        mistakes.append((("reviewed",), "this contract is a draft. Read it, then set `reviewed: true`."))
    if mistakes:
        raise _refusal(mistakes, place)
    return contract


def _refusal(mistakes: Iterable[Mistake], place: Callable[["Location"], str]) -> ContractError:
    lines = [f"{place(location)}: {cause}" for location, cause in mistakes]
    if len(lines) > _MISTAKES_SHOWN:
        lines[_MISTAKES_SHOWN:] = [f"and {len(lines) - _MISTAKES_SHOWN} more"]
    return ContractError("\n".join(lines))
