"""A run's report: blocks of data, for the page to draw, and as one HTML file with no script."""

import json
import math
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from io import BytesIO
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from downwind_models.figures import svg
from downwind_models.figures.charts import Panel, Series, bars_of
from downwind_models.figures.colours import Key
from downwind_models.figures.packing import plain
from downwind_models.gas.grades import Grade
from downwind_models.plugin import InputFile, Plugin, as_inputs

if TYPE_CHECKING:
    from PIL.Image import Image
    from pyproj import CRS

    from downwind_models.figures.maps import Frames, Layer
    from downwind_models.files.raster_grid import RasterGrid

MAX_TABLE_ROWS = 1000

Block = dict[str, Any]


class Report:
    """Blocks in the order of the calls. All text is escaped. Warnings and notes also go to result.json."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.notes: list[str] = []
        self._blocks: list[Block] = []
        self._appendix: list[Block] = []

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def listing(self, text: str) -> None:
        """Lines in a fixed-width font, such as rules."""
        self._blocks.append({"kind": "listing", "text": text})

    def note(self, text: str) -> None:
        self.notes.append(text)
        self._blocks.append({"kind": "note", "text": text})

    def warning(self, text: str) -> None:
        """Shown at the top, wherever it was raised."""
        self.warnings.append(text)

    def key_figures(self, figures: Mapping[str, object]) -> None:
        self._blocks.append(
            {"kind": "figures", "figures": [(name, _cell(figures[name])) for name in figures]}
        )

    def table(
        self,
        caption: str,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        shades: Sequence[Sequence[float]] = (),
    ) -> None:
        """Numbers are rounded for reading, None and NaN are a dash, and a `Grade` has its colour.

        `shades` tint the cells, each from 0 to 1.
        """
        self._blocks.append(_table(caption, header, rows, shades))

    def file_notes(self, file: InputFile, notes: Iterable[str], skipped: Sequence[tuple[int, str]]) -> None:
        """What a reader noticed in a file, and the lines that it could not use. They end the report."""
        for note in notes:
            self.notes.append(f"{file.name}: {as_inputs(note)}")
            self._appendix.append({"kind": "note", "text": self.notes[-1]})
        if skipped:
            rows = [(str(line), as_inputs(reason)) for line, reason in sorted(skipped)]
            self.warning(
                f"{file.name}: {len(rows):,} row{'s' * (len(rows) > 1)} could not be used, as listed at the "
                f"end of the report. Line {rows[0][0]}: {rows[0][1]}."
            )
            self._appendix.append(_table(f"Rows of {file.name} that were not used", ["Line", "Why"], rows))

    def chart(self, caption: str, *panels: Panel) -> None:
        drawn = [panel.drawn() for panel in panels]
        if any(panel["thinned"] for panel in drawn):
            caption += " Of many points, the lowest and highest of each stretch are shown."
        self._blocks.append({"kind": "chart", "caption": caption, "panels": drawn})

    def bars(self, caption: str, unit: str, names: Sequence[str], *series: Series) -> None:
        """A row for each name, with a bar for each series."""
        bars = bars_of(names, series)
        caption = _cut(caption.removesuffix("."), len(bars["names"]), len(names)) + "."
        self._blocks.append({"kind": "bars", "caption": caption, "unit": unit, **bars})

    def map(
        self,
        caption: str,
        where: "RasterGrid | CRS",
        *layers: "Layer",
        under: "Sequence[Layer]" = (),
        over: "Sequence[Layer]" = (),
        frames: "Frames | None" = None,
    ) -> None:
        """One of `layers` shows at a time. The map holds a grid, or its points in a coordinate system."""
        from downwind_models.figures.maps import map_of

        placed = map_of(where, frames, layers=layers, under=under, over=over)
        self._blocks.append({"kind": "map", "caption": caption, **placed})

    def picture(self, caption: str, image: "Image") -> None:
        """A photo or a free drawing, which is the same in every theme and language."""
        image.save(out := BytesIO(), "PNG")
        self._blocks.append(
            {"kind": "picture", "caption": caption, "png": b64encode(out.getvalue()).decode()}
        )

    def written(self, plugin: Plugin, result: Mapping[str, Any]) -> tuple[str, str]:
        """The text of report.json, and that of report.html."""
        given = [
            (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            for name, value in result["inputs"].items()
            if value is not None
        ]
        written = [(file.name, file.description) for file in plugin.files if file.name in result["files"]]
        about = [
            {"kind": "heading", "text": "About this run"},
            _table("Inputs", ["Name", "Value"], given),
            _table("Files", ["Name", "Content"], written),
        ]
        blocks = [block for block in self._blocks + about + self._appendix if block.get("rows", True)]
        return (
            json.dumps(
                {"blocks": blocks}, default=plain, ensure_ascii=False, allow_nan=False, separators=(",", ":")
            ),
            _template().render(plugin=plugin, result=result, blocks=blocks),
        )


def shown(value: object) -> str:
    """A value for reading: whole numbers in full, and others to four significant digits."""
    if value is None or (isinstance(value, Real) and not math.isfinite(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return f"{float(value):,.0f}" if abs(float(value)) >= 1000 else f"{float(value):.4g}"
    return str(value)


def _cell(value: object) -> str | Key:
    return Key.of_grade(value.name.lower()) if isinstance(value, Grade) else shown(value)


def _cut(caption: str, kept: int, given: int) -> str:
    return caption + f" (the first {kept:,} of {given:,})" * (kept < given)


def _table(
    caption: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    shades: Sequence[Sequence[float]] = (),
) -> Block:
    rows = list(rows)
    kept = rows[:MAX_TABLE_ROWS]
    return {
        "kind": "table",
        "caption": _cut(caption, len(kept), len(rows)),
        "header": list(header),
        "rows": [[_cell(value) for value in row] for row in kept],
        "numeric": [any(_is_number(row[at]) for row in kept) for at in range(len(header))],
        "shades": [[round(float(shade), 2) for shade in row] for row in shades[:MAX_TABLE_ROWS]],
    }


def _is_number(value: object) -> bool:
    return (isinstance(value, Real) and not isinstance(value, Grade)) or str(value).endswith("%")


@cache
def _template() -> Template:
    loader = PackageLoader("downwind_models", ".")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["shown"], environment.globals["svg"] = shown, svg
    return environment.get_template("report.html.jinja")
