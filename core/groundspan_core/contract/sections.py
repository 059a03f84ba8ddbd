"""What the sections of a contract are built from."""

import re
from functools import cache
from typing import Annotated, Any, Final

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    model_validator,
)

from groundspan_core.field_docs import describe_fields
from groundspan_core.instants import cutoff

ANSWER: Final = "answer"
"""In a rule's `before`, the run's final answer."""

ONE_OR_MANY = "one_or_many"
"""Marks, in the raw JSON Schema, a list whose only item may stand alone."""


def compilable(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is no regular expression: {error}") from None
    return pattern


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _readable_time(as_of: str) -> str:
    cutoff(as_of)
    return as_of


def _time_as_text(value: Any) -> Any:
    """Other YAML readers, and Python callers, hand over dates as objects."""
    return value.isoformat() if hasattr(value, "isoformat") else value


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(listed), Field(json_schema_extra={ONE_OR_MANY: True})]
SomeNames = Annotated[Names, Field(min_length=1)]
Pattern = Annotated[Name, AfterValidator(compilable)]
Time = Annotated[str, BeforeValidator(_time_as_text), AfterValidator(_readable_time)]
Facts = dict[str, JsonValue]


def spelt(*keys: str, **options: Any) -> Any:
    """A field that GroundEval calls by another name. The first key is ours."""
    return Field(validation_alias=AliasChoices(*keys), **options)


def _describe(schema: dict[str, Any], section: type[BaseModel]) -> None:
    describe_fields(schema, section, keys_of(section))


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        json_schema_extra=_describe,
        defer_build=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, given: Any) -> Any:
        """A heading with nothing under it, as is left when its entries are commented out."""
        if isinstance(given, dict):
            return {key: v for key, v in given.items() if v is not None or key not in keys_of(cls)}
        return {} if given is None else given


@cache
def keys_of(section: type[BaseModel]) -> dict[str, str]:
    """Every key that may be written in a section, with the name of its field."""
    keys = {}
    for name, field in section.model_fields.items():
        alias = field.validation_alias
        for key in alias.choices if isinstance(alias, AliasChoices) else [alias or name]:
            keys[str(key)] = name
    return keys
