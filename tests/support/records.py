"""Records of every kind, with the awkward values that real traces hold."""

from hypothesis import strategies as st

from groundspan.pipeline.grouping import group_records
from groundspan_core.span import LogRecord, PlainRun, Span, SpanEvent, SpanLink

texts = st.text(max_size=6) | st.sampled_from(["\ud83d", "a\udc00b", "\x00", "null", "\u2028"])
integers = st.integers() | st.sampled_from([2**63, -(2**63) - 1, 2**64, 10**40])
values = st.recursive(
    st.none() | st.booleans() | integers | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
attributes = st.dictionaries(texts, values, max_size=3)
ids = st.sampled_from(["a", "b", "c", "\ud800"])
events = st.lists(st.builds(SpanEvent, texts, integers, attributes), max_size=2).map(tuple)
links = st.lists(st.builds(SpanLink, ids, ids, attributes), max_size=1).map(tuple)
spans = st.builds(
    Span, ids, ids, st.none() | ids, texts, integers, integers, attributes, events=events, links=links
)
logs = st.builds(LogRecord, ids, ids, integers, texts, values, attributes)
plain_runs = st.builds(PlainRun, ids, attributes)
records = spans | logs | plain_runs


def refuse(error):
    raise error


def grouped(records, **options):
    """The groups as text, in which NaN equals itself and 1 differs from 1.0."""
    return [ascii(group.records) for group in group_records(records, refuse, **options)]


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value
