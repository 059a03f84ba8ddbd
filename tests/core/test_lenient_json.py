import json
import random

import pytest

from groundspan_core.lenient_json import loads
from groundspan_core.limits import MAX_NESTING


def nested(chance, depth):
    """A value with exactly so many levels of lists and objects, and shallower ones beside them."""
    value = chance.choice([[], {}, ["[{" * 99], {"a": 1.5}, [None, True, 10**30]])
    for _ in range(depth - 1):
        items = [value, *chance.sample([0, "]", None, [], {}, {"k": "v"}], chance.randrange(3))]
        chance.shuffle(items)
        value = items if chance.random() < 0.5 else {str(at): item for at, item in enumerate(items)}
    return value


@pytest.mark.parametrize("depth", [1, 2, MAX_NESTING - 1, MAX_NESTING, MAX_NESTING + 1, 2 * MAX_NESTING])
def test_only_what_is_nested_past_the_limit_is_refused(depth):
    chance = random.Random(depth)
    for _ in range(30):
        value = nested(chance, depth)
        for text in (json.dumps(value), json.dumps(value).encode()):
            if depth <= MAX_NESTING:
                assert loads(text) == value
            else:
                with pytest.raises(ValueError, match="nested more than"):
                    loads(text)
