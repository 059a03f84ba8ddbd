"""What the terminal's views share. All text passes through `Printer._text`, so none is read as markup."""

import os
from collections.abc import Mapping, Sequence
from typing import TextIO

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from groundspan_exporters.problems import Precision
from groundspan_exporters.proof import Spot
from groundspan_exporters.text import inert, percent
from groundspan_exporters.totals import LOWER_IS_BETTER

_WIDEST = 120
_NARROW = 66
_SCORE_WIDTH = 38
STYLES = {
    "fail": "red",
    "error": "red",
    "unscored": "yellow",
    "warning": "yellow",
    "pass": "green",
    "info": "blue",
}
MARKS = {"fail": "✗", "error": "✗", "unscored": "?", "warning": "!", "pass": "✓", "info": "i"}
_ASCII = str.maketrans({"✗": "x", "✓": "+", "·": "|", "…": "...", "←": "<-", "→": "->"})


class Printer:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._console = Console(file=file, markup=False, highlight=False, emoji=False, force_jupyter=False)
        if os.environ.get("NO_COLOR"):
            self._console = Console(file=file, color_system=None, force_jupyter=False)
        # A pipe has no width, and what goes into it must not depend on the window that it runs in.
        has_width = self._console.is_terminal or "COLUMNS" in os.environ
        self._console.width = min(max(self._console.width, 20), _WIDEST) if has_width else _WIDEST

    def _print_spots(self, spots: Sequence[Spot], *, indent: int) -> None:
        steps = Table.grid(padding=(0, 2))
        is_narrow = self._console.width - indent < _NARROW
        for _ in range(2 if is_narrow else 3):
            steps.add_column(overflow="fold")
        steps.columns[0].no_wrap = True
        for spot in spots:
            label, quote = self._text(spot.label, "cyan"), self._text(spot.quote)
            if spot.mark:
                quote.highlight_words([self._text(spot.mark).plain], "bold underline")
            cells = [Text("  ").join([label, quote])] if is_narrow else [label, quote]
            steps.add_row(self._text(f"step {spot.step}", "dim"), *cells)
        if spots:
            self._print(steps, indent=indent)

    def _print_scores(self, heading: str, scores: Mapping[str, float]) -> None:
        """In columns. Those where lower is better stand apart, so that each block reads one way."""
        blocks = {
            heading: [name for name in scores if name not in LOWER_IS_BETTER],
            "lower is better": [name for name in scores if name in LOWER_IS_BETTER],
        }
        across = max(1, self._console.width // _SCORE_WIDTH)
        for number, (title, names) in enumerate(block for block in blocks.items() if block[1]):
            self._print(
                self._text(title if number or title == heading else f"{heading}, {title}", "dim"),
                gap=not number,
            )
            for start in range(0, len(names), across):
                cells = (
                    f"{scores[name]:.2f}  {name}".ljust(_SCORE_WIDTH)
                    for name in names[start : start + across]
                )
                self._print(self._text("".join(cells).rstrip()), indent=2)

    def _print_precision(self, checks: Sequence[Precision]) -> None:
        if checks:
            self._print(self._text("precision on your marks", "dim"), gap=True)
        for check in checks:
            marked = check.confirmed + check.false_alarms
            share = percent(check.confirmed, marked)
            words = f"{share:>4}  {check.check}: {check.confirmed:,} of {marked:,} confirmed"
            self._print(self._text(words), indent=2)

    def _text(self, text: str, style: str = "") -> Text:
        text, encoding = inert(text), self._console.encoding
        if self._console.options.ascii_only:
            text = text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
        return Text.assemble((text, style))

    def _print(self, content: RenderableType, *, indent: int = 0, gap: bool = False) -> None:
        with self._console.capture() as captured:
            self._console.print(Padding(content, (int(gap), 0, 0, indent), expand=False))
        self._file.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))
