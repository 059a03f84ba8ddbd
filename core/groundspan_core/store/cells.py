"""Python types as Arrow types, so that a field added to a model is a column added to its table."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec
import pyarrow as pa

from groundspan_core.jsontext import fields_of, portable_json, strict_json, valid_text

Convert = Callable[[Any], Any]


@dataclass(frozen=True)
class Cell:
    """How values of one type are stored. A conversion of None means that there is nothing to do."""

    arrow: pa.DataType
    write: Convert | None
    """May raise, here or in Arrow, on a value that the type can't hold."""
    approximate: Convert
    """Gives the nearest value that the type can hold."""
    read: Convert | None


_SCALARS = {
    str: Cell(pa.string(), None, lambda text: valid_text(str(text)), None),
    int: Cell(pa.int64(), None, lambda number: number if -(2**63) <= number < 2**63 else None, None),
    float: Cell(pa.float64(), None, float, None),
    bool: Cell(pa.bool_(), None, bool, None),
}
_JSON = Cell(pa.string(), strict_json, portable_json, msgspec.json.decode)


def convert_all(convert: Convert | None, values: Any) -> Any:
    return values if convert is None else [None if value is None else convert(value) for value in values]


@cache
def cells_of(model: type) -> dict[str, Cell]:
    """A cell for each field of a msgspec struct, a dataclass or a pydantic model."""
    if issubclass(model, msgspec.Struct) or is_dataclass(model):
        return {name: _cell(hint) for name, hint in get_type_hints(model).items()}
    return {name: _cell(field.annotation) for name, field in model.model_fields.items()}  # type: ignore[attr-defined]


@cache
def read_object(model: type) -> Convert:
    """Makes an object of a row's cells, by name."""
    return _structure(model).read or model


def _cell(hint: Any) -> Cell:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hint is msgspec.Raw:
        return Cell(pa.string(), bytes, bytes, msgspec.Raw)
    if origin is Literal:
        return _cell(type(arguments[0]))
    if origin in (Union, UnionType):
        choices = [choice for choice in arguments if choice is not NoneType]
        return _cell(choices[0]) if len(choices) == 1 else _JSON
    if origin is list or (origin is tuple and arguments[-1] is ...):
        return _sequence(origin, _cell(arguments[0]))
    if origin is tuple:
        return replace(_JSON, read=lambda text: tuple(msgspec.json.decode(text)))
    if origin is dict and (value := _cell(arguments[1])) in _SCALARS.values():
        return _mapping(value)
    if hasattr(hint, "__struct_fields__") or hasattr(hint, "model_fields") or is_dataclass(hint):
        return _structure(hint)
    return _JSON


def _sequence(build: Any, item: Cell) -> Cell:
    return Cell(
        pa.list_(item.arrow),
        item.write and (lambda items: items and convert_all(item.write, items)),
        lambda items: convert_all(item.approximate, items),
        lambda items: build(convert_all(item.read, items) if items else items),
    )


def _mapping(value: Cell) -> Cell:
    def approximate(mapping: dict[str, Any]) -> dict[str, Any]:
        values = convert_all(value.approximate, mapping.values())
        return dict(zip(map(valid_text, mapping), values, strict=True))

    return Cell(pa.map_(pa.string(), value.arrow), None, approximate, dict)


def _structure(model: type) -> Cell:
    cells = cells_of(model)
    as_dict: Convert = msgspec.structs.asdict if issubclass(model, msgspec.Struct) else fields_of

    def converter(conversions: dict[str, Convert | None]) -> Convert:
        needed = [(name, convert) for name, convert in conversions.items() if convert]

        def convert_fields(fields: dict[str, Any]) -> dict[str, Any]:
            for name, convert in needed:
                if (value := fields.get(name)) is not None:
                    fields[name] = convert(value)
            return fields

        return convert_fields

    write = converter({name: cell.write for name, cell in cells.items()})
    approximate = converter({name: cell.approximate for name, cell in cells.items()})
    read = converter({name: cell.read for name, cell in cells.items()})
    return Cell(
        pa.struct({name: cell.arrow for name, cell in cells.items()}),
        lambda value: write(as_dict(value)),
        lambda value: approximate(as_dict(value)),
        # A field that the file lacks takes its default, and one from a later release is passed over.
        lambda fields: model(**read({name: fields[name] for name in cells if name in fields})),
    )
