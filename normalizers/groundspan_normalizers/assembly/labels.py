"""What runs can be sliced by: the app's version, its user, and the metadata that it gave its framework."""

import re
from collections.abc import Iterator
from typing import Any

from groundspan_core.attributes import LABEL_PREFIX
from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import Span
from groundspan_normalizers.content.values import as_text, decoded, first_of, label, object_in

USER = "user"

_USER_ATTRIBUTES = ("user.id", "enduser.id", "langfuse.user.id", "gen_ai.user.id", "mlflow.trace.user")
_USER_KEYS = ("user_id", "userId", "langfuse_user_id", "langfuseUserId")
_VERSIONS = ("langfuse.version", "langfuse.release")
_ENVIRONMENTS = ("deployment.environment.name", "deployment.environment", "langfuse.environment")
_OBJECTS = ("metadata", "langfuse.trace.metadata", "langfuse.observation.metadata")
_PREFIXES = (
    *(f"{name}." for name in _OBJECTS),
    *("langsmith.metadata.", "traceloop.association.properties.", "ai.telemetry.metadata."),
    *("ai.settings.context.", "mlflow.trace.tag."),
)
# What frameworks put beside the app's own metadata, which includes their settings.
_FRAMEWORKS_OWN = lazy_pattern(
    r"_|(?:ls|lc|langgraph|langsmith|langchain|langfuse|checkpoint|mlflow)[_.]|(?:thread|session)_?id$"
    r"|langfuse[A-Z]",
    re.IGNORECASE,
)
_LONGEST_VALUE = 200
_MOST_FROM_METADATA = 32


def labels_of_spans(spans: list[Span], outermost: Span) -> dict[str, str]:
    """Metadata counts on the run's span and on the trace's first, as inner spans' is about one step."""
    found: dict[str, Any] = {}
    for span in (outermost,) if spans[0] is outermost else (spans[0], outermost):
        found.update(_metadata(span.attributes))
    labels = _from_metadata(found)
    if environment := label(first_of(outermost.resource | outermost.attributes, *_ENVIRONMENTS)):
        labels["environment"] = environment
    for span in (outermost, *spans):
        names_one = not span.attributes.keys().isdisjoint(_USER_ATTRIBUTES)
        if names_one and (user := label(decoded(first_of(span.attributes, *_USER_ATTRIBUTES)))):
            labels[USER] = user
            break
    for key, value in outermost.attributes.items():
        if key.startswith(LABEL_PREFIX):
            labels[key.removeprefix(LABEL_PREFIX)] = as_text(value)
    return dict(sorted(labels.items()))


def version_of_span(span: Span) -> str | None:
    return label(first_of(span.attributes, *_VERSIONS)) or label(span.resource.get("service.version"))


def labels_of_record(record: dict[str, Any]) -> dict[str, str]:
    """A plain input's `labels`, and the `user` and `metadata` that a logged request has."""
    labels = _from_metadata(object_in(record.get("metadata")))
    user = label(first_of(record, USER, *_USER_KEYS))
    if user and len(user) <= _LONGEST_VALUE:
        labels[USER] = user
    given = object_in(record.get("labels"))
    labels.update({key: as_text(value) for key, value in given.items() if value is not None})
    return dict(sorted(labels.items()))


def _metadata(attributes: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in attributes.items():
        if key in _OBJECTS:
            yield from object_in(value).items()
        elif key.startswith(_PREFIXES):
            prefix = next(each for each in _PREFIXES if key.startswith(each))
            yield key.removeprefix(prefix), decoded(value)


def _from_metadata(metadata: dict[str, Any]) -> dict[str, str]:
    """Only short, plain values: the rest is content."""
    plain = [
        (key, text)
        for key, value in sorted(metadata.items())
        if isinstance(value, str | int | float) and key not in _USER_KEYS and not _FRAMEWORKS_OWN.match(key)
        if 0 < len(text := as_text(value)) <= _LONGEST_VALUE
    ]
    labels = dict(plain[:_MOST_FROM_METADATA])
    if user := label(first_of(metadata, *_USER_KEYS, USER)):
        labels[USER] = user
    return labels
