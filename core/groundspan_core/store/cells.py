"""Python types as Arrow types, so that a field added to a model is a column added to its table."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass, replace
from functools import cache, partial
from itertools import accumulate, chain
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec
import pyarrow as pa

from groundspan_core.jsontext import fields_of, portable_json, strict_json, valid_text

Convert = Callable[[Any], Any]


@dataclass(frozen=True)
class Cell:
    """How values of one type are stored. A `read` of None means that there is nothing to do."""

    arrow: pa.DataType
    column: Callable[[list[Any]], pa.Array]
    """Takes None for a null, and raises on a value that the type can't hold."""
    approximate: Convert
    """Gives the nearest value that the type can hold."""
    read: Convert | None


def convert_all(convert: Convert | None, values: Any) -> Any:
    return values if convert is None else [None if value is None else convert(value) for value in values]


def _plain(arrow: pa.DataType, approximate: Convert, read: Convert | None = None) -> Cell:
    return Cell(arrow, partial(pa.array, type=arrow), approximate, read)


def _text(write: Convert, approximate: Convert, read: Convert) -> Cell:
    return Cell(
        pa.string(), lambda values: pa.array(convert_all(write, values), pa.string()), approximate, read
    )


_SCALARS = {
    str: _plain(pa.string(), lambda text: valid_text(str(text))),
    int: _plain(pa.int64(), lambda number: number if -(2**63) <= number < 2**63 else None),
    float: _plain(pa.float64(), float),
    bool: _plain(pa.bool_(), bool),
}
_JSON = _text(strict_json, portable_json, msgspec.json.decode)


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
        return _text(bytes, bytes, msgspec.Raw)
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
    arrow = pa.list_(item.arrow)

    def column(lists: list[Any]) -> pa.Array:
        ends = pa.array([0, *accumulate(len(items) if items else 0 for items in lists)], pa.int32())
        flat = item.column(list(chain.from_iterable(filter(None, lists))))
        return pa.Array.from_buffers(
            arrow, len(lists), [_validity(lists), ends.buffers()[1]], children=[flat]
        )

    return Cell(
        arrow,
        column,
        lambda items: convert_all(item.approximate, items),
        lambda items: build(convert_all(item.read, items) if items else items),
    )


def _mapping(value: Cell) -> Cell:
    def approximate(mapping: dict[str, Any]) -> dict[str, Any]:
        values = convert_all(value.approximate, mapping.values())
        return dict(zip(map(valid_text, mapping), values, strict=True))

    return _plain(pa.map_(pa.string(), value.arrow), approximate, dict)


def _structure(model: type) -> Cell:
    cells = cells_of(model)
    arrow = pa.struct({name: cell.arrow for name, cell in cells.items()})
    as_dict: Convert = msgspec.structs.asdict if issubclass(model, msgspec.Struct) else fields_of

    def converter(conversions: dict[str, Convert | None]) -> Convert:
        needed = [(name, convert) for name, convert in conversions.items() if convert]

        def convert_fields(fields: dict[str, Any]) -> dict[str, Any]:
            for name, convert in needed:
                if (value := fields.get(name)) is not None:
                    fields[name] = convert(value)
            return fields

        return convert_fields

    def column(objects: list[Any]) -> pa.Array:
        """Field by field, which is several times as quick as making a dict of each object."""
        if not objects:
            return pa.array([], arrow)
        validity = _validity(objects)
        each = map if validity is None else convert_all
        fields = [cell.column(list(each(attrgetter(name), objects))) for name, cell in cells.items()]
        return pa.Array.from_buffers(arrow, len(objects), [validity], children=fields)

    approximate = converter({name: cell.approximate for name, cell in cells.items()})
    read = converter({name: cell.read for name, cell in cells.items()})
    return Cell(
        arrow,
        column,
        lambda value: approximate(as_dict(value)),
        # A field that the file lacks takes its default, and one from a later release is passed over.
        lambda fields: model(**read({name: fields[name] for name in cells if name in fields})),
    )


def _validity(values: list[Any]) -> pa.Buffer | None:
    """Arrow's bitmap of the values that are not null. It needs none where all are."""
    present = [value is not None for value in values]
    return None if all(present) else pa.array(present, pa.bool_()).buffers()[1]
