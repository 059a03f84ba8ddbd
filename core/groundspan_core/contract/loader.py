"""The one way in for a contract, wherever it comes from."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import ValidationError

from groundspan_core.contract.artifacts import with_artifacts
from groundspan_core.contract.code import (
    CodeError,
    require_consent,
    with_own_checks,
    with_own_corpus,
    with_own_policy,
)
from groundspan_core.contract.mistakes import Mistake, invalid_parts
from groundspan_core.contract.model import Contract
from groundspan_core.contract.references import bad_references
from groundspan_core.contract.sections import keys_of
from groundspan_core.errors import ContractError

if TYPE_CHECKING:
    from groundspan_core.yaml_document import Document, Location

ContractSource = str | PathLike[str] | Mapping[str, Any] | Contract
Place = Callable[["Location"], str]

_MISTAKES_SHOWN = 10


class Parsed(NamedTuple):
    contract: Contract
    place: Place
    """Gives `file:line` for a location."""


def load_contract(
    source: ContractSource, *, allow_draft: bool = False, run_code: bool = False, defaults: Path | None = None
) -> Contract:
    """Read a YAML or JSON file, or check a mapping or a Contract. A GroundEval config is one too.

    Args:
        source: The contract.
        allow_draft: Take it though it is not reviewed.
        run_code: Import and run its `checks`, `corpus_path` and `policy_path`, as `GROUNDSPAN_RUN_CODE=1`
            does. Without either, a contract that has one is refused.
        defaults: A file that supplies the top-level keys which the contract's file lacks.

    Raises:
        ContractError: with a line for each mistake, or because it is an unreviewed draft.
    """
    contract, place = parse_contract(source, run_code=run_code, defaults=defaults)
    mistakes = list(bad_references(contract))
    if contract.is_draft and not allow_draft:
        advice = "Read it, then set `reviewed: true` or run `groundspan validate --mark-reviewed` on it."
        location = ("groundeval",) if contract.reviewed is None else ("reviewed",)
        mistakes.append((location, f"this contract is a draft. {advice}"))
    if mistakes:
        raise _refusal(mistakes, place)
    return contract


def task_defaults(config: Path) -> Path | None:
    """The file that GroundEval's task mode lays a config over, if the current folder has one."""
    defaults = Path("config", "evaluation.yaml")
    return defaults if defaults.is_file() and defaults.resolve() != config.resolve() else None


def parse_contract(source: ContractSource, *, run_code: bool = False, defaults: Path | None = None) -> Parsed:
    """A well-formed contract with its artifacts, whose references are still unchecked."""
    if isinstance(source, Contract | Mapping):
        return _parsed(source, lambda _: "contract", (), run_code)

    from groundspan_core.yaml_document import read_document

    path = Path(source).expanduser()
    document = read_document(path)
    if document.value is None:
        raise ContractError(f"{document.name}: the contract is empty. The least it can say is `contract: 1`.")
    base = read_document(defaults) if defaults else document
    inherited = _inherited(base, document)

    def place(location: "Location") -> str:
        if location[:1] == ("tasks",) and ("tasks",) not in document.lines and "tasks" not in inherited:
            location = ("task_contracts", *location[1:])
        return (base if location and location[0] in inherited else document).place(location)

    given = inherited | document.value if inherited else document.value
    return _parsed(given, place, (path, defaults) if defaults else (path,), run_code)


def _inherited(base: "Document", document: "Document") -> dict[str, Any]:
    """The top-level entries of `base` that the document has under none of their spellings."""
    if base.value is None or not isinstance(document.value, dict):
        return {}
    if not isinstance(base.value, dict):
        raise ContractError(f"{base.name}: the defaults must be keys and values.")
    fields = keys_of(Contract)
    own = {fields.get(key, key) for key in document.value}
    return {key: value for key, value in base.value.items() if fields.get(key, key) not in own}


def _parsed(given: Any, place: Place, files: tuple[Path, ...], run_code: bool) -> Parsed:
    if isinstance(given, Contract) and given.is_resolved:
        return Parsed(given, place)  # Its folders were found from its file, which is no longer known.
    home = files[0].parent if files else Path()
    if isinstance(given, Mapping) and isinstance(name := given.get("calibration"), str):
        given = {**given, "calibration": _calibration(home / Path(name).expanduser(), place)}
    try:
        contract = Contract.model_validate(dict(given) if isinstance(given, Mapping) else given)
        if contract.corpus_path and contract.artifacts_dir:
            raise CodeError("corpus_path", "takes the place of `artifacts_dir`. Keep one.")
        if not run_code:
            require_consent(contract)
        contract = with_artifacts(with_own_corpus(contract, home), home, files)
        return Parsed(with_own_checks(with_own_policy(contract, home), home), place)
    except ValidationError as error:
        raise _refusal(invalid_parts(error), place) from None
    except CodeError as error:
        raise _refusal([((error.key,), str(error))], place) from error


def _calibration(path: Path, place: Place) -> Any:
    """The file's content takes the place of its name, so that the digest covers it."""
    from groundspan_core.yaml_document import read_document

    if not path.is_file():
        raise _refusal([(("calibration",), f"the `calibration` file {path} does not exist.")], place)
    return read_document(path).value


def _refusal(mistakes: Iterable[Mistake], place: Place) -> ContractError:
    lines = [f"{place(location)}: {cause}" for location, cause in mistakes]
    if len(lines) > _MISTAKES_SHOWN:
        lines[_MISTAKES_SHOWN:] = [f"and {len(lines) - _MISTAKES_SHOWN} more"]
    return ContractError("\n".join(lines))
