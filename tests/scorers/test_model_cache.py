from concurrent.futures import ThreadPoolExecutor

import pytest

from groundspan_scorers.model_cache import Cache


def test_an_answer_outlives_its_cache_object(tmp_path):
    Cache(tmp_path / "new").put(["claim", "\ud83d"], [0.25, "x"])
    assert Cache(tmp_path / "new").get(["claim", "\ud83d"]) == [0.25, "x"]
    assert Cache(tmp_path / "new").get(["claim"]) is None


def test_the_oldest_answers_make_room(tmp_path):
    cache = Cache(tmp_path, most_entries=3)
    for number in range(5):
        cache.put(number, number)
    assert [cache.get(number) for number in range(5)] == [None, None, 2, 3, 4]


def test_threads_share_a_folder(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: Cache(tmp_path).put(number, number), range(12)))
    assert [Cache(tmp_path).get(number) for number in range(12)] == list(range(12))


@pytest.mark.parametrize("broken", ["cache", "cache/tiers-1.sqlite"])
def test_an_unusable_cache_is_reported_once(tmp_path, caplog, broken):
    (tmp_path / broken).parent.mkdir(exist_ok=True)
    (tmp_path / broken).write_text("This is neither a folder nor a database.")
    cache = Cache(tmp_path / "cache")
    cache.put("question", 1)
    assert cache.get("question") is None
    assert caplog.text.count("Going on without the cache") == 1
