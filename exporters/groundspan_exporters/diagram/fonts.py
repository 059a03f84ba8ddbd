"""Which font draws a character, and how wide it is. The bundled fonts come first, then the machine's."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pymupdf_fonts
import uharfbuzz as hb

from groundspan_exporters.diagram.shapes import Label
from groundspan_exporters.text import inert

FONTS_VARIABLE = "GROUNDSPAN_FONTS"

_SYSTEM_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    "$WINDIR/Fonts",
)
_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_PICTURE_TABLES = {"CBDT", "sbix", "COLR", "SVG ", "CFF2"}
_EMOJI_STYLES = dict.fromkeys((0xFE0E, 0xFE0F))  # They choose a style, and mean nothing.
_REGULAR_WEIGHTS = range(350, 551)
_MOST_NAMED = 6


class Font:
    def __init__(self, blob: "hb.Blob") -> None:
        self._face = hb.Face(blob)
        self._font = hb.Font(self._face)

    def has(self, character: str) -> bool:
        return bool(self._font.get_nominal_glyph(ord(character)))

    def advance(self, character: str) -> float:
        """In ems."""
        glyph = self._font.get_nominal_glyph(ord(character))
        return float(self._font.get_glyph_h_advance(glyph) / self._face.upem)

    def subset(self, characters: Iterable[str]) -> bytes:
        """A small font file with these characters and all their joined forms."""
        wanted = hb.SubsetInput()
        # Shaping takes some letters apart, such as Thai sara am, and sets a stray mark on a dotted circle.
        text = "".join(characters)
        wanted.unicode_set.update(set(map(ord, f"{text}{unicodedata.normalize('NFKD', text)} \u25cc")))
        wanted.flags = hb.SubsetFlags.NO_HINTING | hb.SubsetFlags.NOTDEF_OUTLINE
        return bytes(hb.subset(self._face, wanted).blob.data)

    def is_fit(self) -> bool:
        """Upright, of normal weight, in plain outlines, and licensed for embedding."""
        tables, metrics = set(self._face.table_tags), self._face.reference_table("OS/2").data
        if tables & _PICTURE_TABLES or not tables & {"glyf", "CFF "} or len(metrics) < 64:
            return False
        weight, embedding, style = (int.from_bytes(metrics[at : at + 2]) for at in (4, 8, 62))
        # A last-resort font answers for every character with a placeholder.
        return (
            weight in _REGULAR_WEIGHTS and embedding & 0xF != 2 and not style & 1 and not self.has("\u0378")
        )


class Fonts:
    """The fonts of one diagram."""

    def __init__(self, *, spell_missing: bool) -> None:
        self.regular, self.bold = _bundled("figo"), _bundled("figbo")
        self.missing: set[str] = set()
        self._spell_missing = spell_missing
        self._found: dict[tuple[str, bool], Font | None] = {}
        self._opened: list[Font] = []
        self._unopened = _fallbacks()

    def font_for(self, character: str, bold: bool = False) -> Font | None:
        if (character, bold) not in self._found:
            main = self.bold if bold else self.regular
            self._found[character, bold] = main if main.has(character) else self._fallback(character)
        return self._found[character, bold]

    def needed_for(self, labels: Iterable[Label]) -> dict[Font, set[str]]:
        """The characters that each font draws: the regular first, then the bold, then any others."""
        needed: dict[Font, set[str]] = {self.regular: set(), self.bold: set()}
        for character, bold in sorted(
            {(character, label.bold) for label in labels for character in label.text}
        ):
            if font := self.font_for(character, bold):
                needed.setdefault(font, set()).add(character)
        return needed

    def drawable(self, text: str) -> str:
        """Inert, and with whatever can't be drawn spelled out."""
        text = inert(text)
        if text.isascii() or not self._spell_missing:
            return text
        return "".join(map(self._spelled, unicodedata.normalize("NFC", text).translate(_EMOJI_STYLES)))

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return size * sum(font.advance(c) if (font := self.font_for(c, bold)) else 1.2 for c in text)

    def warning(self) -> str | None:
        if not self.missing:
            return None
        named = ", ".join(f"U+{ord(character):04X}" for character in sorted(self.missing)[:_MOST_NAMED])
        more = f" and {len(self.missing) - _MOST_NAMED:,} more" if len(self.missing) > _MOST_NAMED else ""
        remedy = f"Install a font for that script, or name its file in {FONTS_VARIABLE}."
        if any(unicodedata.east_asian_width(character) == "W" for character in self.missing):
            remedy += ' For Chinese, Japanese and Korean: pip install "groundspan[cjk]"'
        return f"no font has {named}{more}, which the diagram spells out in brackets. {remedy}"

    def _spelled(self, character: str) -> str:
        if self.font_for(character):
            return character
        if character.isspace():
            return " "
        if unicodedata.category(character) in ("So", "Sk"):  # An emoji's name says all that it does.
            return f"[{unicodedata.name(character).lower()}]"
        self.missing.add(character)
        return f"[U+{ord(character):04X}]"

    def _fallback(self, character: str) -> Font | None:
        for font in self._opened:
            if font.has(character):
                return font
        for font in self._unopened:
            self._opened.append(font)
            if font.has(character):
                return font
        return None


@cache
def _bundled(name: str) -> Font:
    return Font(hb.Blob(pymupdf_fonts.myfont(name)))


def _fallbacks() -> Iterator[Font]:
    """Each is opened only when those before it lack a character."""
    named = os.environ.get(FONTS_VARIABLE)
    yield from _fonts_in(filter(None, (named or "").split(os.pathsep)))
    if extra := find_spec("noto_cjk_sans_jp_regular"):  # Only its font file is used, so it is not imported.
        yield from _fonts_in(extra.submodule_search_locations or ())
    yield from map(_bundled, ("notos", "symbol2", "math"))
    if named is None:
        yield from _fonts_in(_SYSTEM_FOLDERS)


def _fonts_in(places: Iterable[str]) -> Iterator[Font]:
    for place in (Path(os.path.expandvars(name)).expanduser() for name in places):
        for path in sorted(place.rglob("*")) if place.is_dir() else [place]:
            if path.suffix.lower() in _SUFFIXES and path.is_file() and os.access(path, os.R_OK):
                font = Font(hb.Blob.from_file_path(str(path)))
                if font.is_fit():
                    yield font
