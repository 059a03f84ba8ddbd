from groundspan_scorers.memo import memo


def test_an_answer_is_worked_out_once_until_the_cache_is_full():
    asked = []
    upper = memo(2)(lambda word: asked.append(word) or word.upper())
    assert list(map(upper, "ababca")) == list("ABABCA")
    assert asked == list("abca")
