from functools import partial

import pytest

from groundspan_adapters.recorder import safely


def broken(*_):
    raise LookupError("no such hook")


class Broken:
    __call__ = broken


@pytest.mark.parametrize(("function", "name"), [(partial(broken, 1), "broken"), (Broken(), "Broken")])
def test_a_failure_in_any_kind_of_callable_is_logged_by_name(function, name, caplog):
    assert safely(function)() is None
    assert f"{name} failed: LookupError('no such hook')" in caplog.text
