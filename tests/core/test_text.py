import pytest

from groundspan_core.text import clipped, saved_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    assert saved_text("one\r\ntwø\rthree\n".encode(encoding)) == "one\ntwø\nthree\n"


def test_the_mark_of_a_cut_counts_toward_the_limit():
    assert [clipped(text, 4) for text in ("four", "fives")] == ["four", "fiv…"]
