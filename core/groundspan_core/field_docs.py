"""The docstrings under a model's fields, read only when its JSON Schema is asked for.

Pydantic's `use_attribute_docstrings` parses each model's source on import, which every start would pay for.
"""

import ast
import inspect
from itertools import pairwise
from textwrap import dedent
from typing import Any


def describe_fields(schema: dict[str, Any], model: type, keys: dict[str, str] | None = None) -> None:
    """Adds them to the model's schema. `keys` has the field of each property that goes by another name."""
    docs = {name: doc for base in reversed(model.__mro__) for name, doc in _own_docs(base).items()}
    for key, described in schema["properties"].items():
        if doc := docs.get((keys or {}).get(key, key)):
            described["description"] = doc


def _own_docs(model: type) -> dict[str, str | None]:
    try:
        (definition,) = ast.parse(dedent(inspect.getsource(model))).body
    except (OSError, TypeError):  # It has no source.
        return {}
    assert isinstance(definition, ast.ClassDef)
    return {
        field.target.id: ast.get_docstring(ast.Module([following], []))
        for field, following in pairwise([*definition.body, ast.Pass()])
        if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name)
    }
