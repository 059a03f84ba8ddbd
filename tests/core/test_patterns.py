import copy
import re

import pytest

from groundspan_core.patterns import lazy_pattern


def test_it_matches_as_a_compiled_pattern_does():
    for pattern in (lazy := lazy_pattern("a(b)", re.IGNORECASE), lazy, copy.copy(lazy)):
        assert pattern.search("xAB")[1] == "B"
        assert pattern.sub("-", "ab Ab") == "- -"
        assert pattern.flags == re.compile("a(b)", re.IGNORECASE).flags


def test_it_is_compiled_only_on_use():
    broken = lazy_pattern("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.match("")
