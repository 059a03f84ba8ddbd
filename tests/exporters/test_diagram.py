import sys
from importlib.util import find_spec
from unittest.mock import patch

import pypdfium2
import pytest
import uharfbuzz as hb
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core.trajectory import Handoff
from groundspan_exporters.diagram import pdf_diagram, svg_diagram
from groundspan_exporters.diagram.fonts import Fonts
from groundspan_exporters.diagram.wrapping import wrap
from support.outputs import pdf_pages, svg_elements
from support.runs import Run


@pytest.fixture(autouse=True)
def a_machine_without_fonts(monkeypatch):
    monkeypatch.setenv("GROUNDSPAN_FONTS", "")


def places(run):
    texts = svg_elements(svg_diagram(run.build()).content, "text")
    return {text.text: (float(text.get("x")), float(text.get("y"))) for text in texts}


def team():
    run = Run("Where is it?", agent="desk").call("find", {"id": 7}, {"shelf": "B2"}).as_agent("store")
    run.call("search", {}, "hits").step("document", "Returns are free.", call=1, source="kb-17")
    return run.as_agent("desk").fail("notify", {}).say("On shelf B2.")


def test_lanes_share_one_timeline():
    at = places(team())
    order = [
        "Where is it?",
        "find",
        '{"id": 7}',
        '{"shelf": "B2"}',
        "search",
        "kb-17",
        "notify",
        "On shelf B2.",
    ]
    assert sorted(order, key=lambda text: at[text][1]) == order
    assert at["find"][0] == at["notify"][0] < at["search"][0]
    assert at["error"][1] == at["Error: upstream timed out"][1]


def test_only_a_recorded_handoff_gets_an_arrow():
    run = team()
    assert not svg_elements(svg_diagram(run.build()).content, "polygon")
    run.build().handoffs.append(Handoff(source="desk", target="store", step=3))
    assert len(svg_elements(svg_diagram(run.build()).content, "polygon")) == 1
    at = places(run)
    assert at["find"][1] < at["handoff: desk to store"][1] < at["search"][1]


def test_a_long_run_breaks_between_cards_and_loses_nothing():
    run = Run(agent="clerk")
    for n in range(30):
        run.call(f"tool_{n}_", {"n": f"in_{n}_"}, f"out_{n}_ " + "word " * n * 5)
    content = pdf_diagram(run.say("\n".join(f"line_{n}_" for n in range(130))).build()).content
    pages = pdf_pages(content)
    for n in range(30):
        [page] = [page for page in pages if f"tool_{n}_" in page]
        assert f"in_{n}_" in page
        assert f"out_{n}_" in page
    assert all("".join(pages).count(f"line_{n}_") == 1 for n in range(130))
    assert all("clerk" in page and f"Page {n} of {len(pages)}" in page for n, page in enumerate(pages, 1))
    assert "Final answer, continued" in pages[-1]
    for page in pypdfium2.PdfDocument(content):
        for left, bottom, right, top in (item.get_bounds() for item in page.get_objects()):
            assert 0 < left <= right < page.get_width()
            assert 0 < bottom <= top < page.get_height()


def test_accents_and_other_scripts_need_no_font_on_the_machine():
    words = ["Zażółć", "Việt", "Привет", "Ελλάδα", "ქართული", "שלום"]
    diagram = pdf_diagram(Run("مرحبا नमस्ते สวัสดี cafe\u0301").say("\n".join(words)).build())
    [page] = pdf_pages(diagram.content)
    assert all(word in page for word in [*words, "café"])
    assert diagram.warning is None


@pytest.mark.parametrize("text", ["น้ำ", "क़ क्षि", "(لا)", "ि"])
def test_an_embedded_font_has_every_glyph_that_shaping_asks_for(text):
    shaped = hb.Buffer()
    shaped.add_str(text)
    shaped.guess_segment_properties()
    hb.shape(hb.Font(hb.Face(Fonts(spell_missing=True).regular.subset(text))), shaped)
    assert 0 not in [glyph.codepoint for glyph in shaped.glyph_infos]


@pytest.mark.skipif(not find_spec("noto_cjk_sans_jp_regular"), reason="needs the cjk extra")
def test_the_extra_draws_chinese_japanese_and_korean():
    [page] = pdf_pages(pdf_diagram(Run().say("已发货 配送は明日 한국어").build()).content)
    assert "已发货 配送は明日 한국어" in page


def test_a_character_without_a_font_is_spelled_out_and_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "noto_cjk_sans_jp_regular", None)
    run = Run().say("返 😀").build()
    diagram = pdf_diagram(run)
    assert "[U+8FD4] [grinning face]" in pdf_pages(diagram.content)[0]
    assert "U+8FD4" in diagram.warning
    assert "groundspan[cjk]" in diagram.warning
    assert "返 😀" in svg_diagram(run).content.decode()


def test_a_named_font_is_used_and_a_broken_one_passed_over(tmp_path, monkeypatch):
    import pymupdf_fonts

    (tmp_path / "a-broken.ttf").write_bytes(b"no font")
    (tmp_path / "b-empty.ttf").touch()
    (tmp_path / "c-mono.ttf").write_bytes(pymupdf_fonts.myfont("cascadia"))
    monkeypatch.setenv("GROUNDSPAN_FONTS", str(tmp_path))
    assert b"Cascadia" in pdf_diagram(Run().say("╬").build()).content


def test_the_same_run_gives_the_same_bytes():
    assert pdf_diagram(team().build()) == pdf_diagram(team().build())


def test_a_crowd_of_agents_and_a_flood_of_calls_say_what_was_left_out():
    run = Run()
    for n in range(1_010):
        run.as_agent(f"a{n % 12}").call("look", {}, "x" * 50_000 if n == 0 else "ok")
    assert {"5 other agents", "a11: look", "11 more events not drawn", "No final answer"} <= places(
        run
    ).keys()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("aW é漢\u0301", max_size=200), st.integers(30, 300))
def test_wrapped_lines_fit_and_keep_every_character(text, width):
    fonts = Fonts(spell_missing=False)
    lines = wrap(text, fonts, width, 9, 500)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(fonts.width(line, 9) <= width + 1e-6 for line in lines)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.text(st.characters(max_codepoint=0x3100) | st.characters(), min_size=40, max_size=120))
def test_any_text_is_drawn_with_no_glyph_missing(text):
    run = Run(text, agent=text, name=text).call(text, {text: text}, text).say(text).build()
    with patch("fpdf.output.LOGGER.warning") as complained:
        assert pdf_pages(pdf_diagram(run).content)
    assert not complained.called
    assert svg_elements(svg_diagram(run).content, "text")
