"""A run's report: one HTML file with no script, which asks for nothing outside itself."""

import json
import math
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, StrictUndefined

from downwind_models.plugin import InputFile, Plugin, as_inputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_TABLE_ROWS = 1000


class Report:
    """Blocks in the order of the calls. All text is escaped. Warnings and notes also go to result.json."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.notes: list[str] = []
        self._blocks: list[dict[str, Any]] = []
        self._appendix: list[dict[str, Any]] = []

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
        self._blocks.append({"kind": "figures", "figures": figures})

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Numbers are rounded for reading, and None and NaN are a dash."""
        self._blocks.append(_table(caption, header, rows))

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

    @contextmanager
    def picture(self, caption: str, height_in: float = 3.6) -> Iterator["Figure"]:
        """Gives a Matplotlib figure as wide as the page, to draw on within the `with` block."""
        from downwind_models import pictures

        with pictures.new_figure(height_in) as figure:
            yield figure
            still = _data_url("png", pictures.png(figure))
        self._blocks.append({"kind": "picture", "caption": caption, "still": still, "moving": None})

    def animation(
        self, caption: str, draw: Callable[["Figure", int], object], frames: int, height_in: float = 4.8
    ) -> None:
        """`draw(figure, frame)` gets an empty figure for each frame. The last frame is the one printed."""
        from downwind_models import pictures

        stills = []
        for frame in range(frames):
            with pictures.new_figure(height_in) as figure:
                draw(figure, frame)
                stills.append(pictures.png(figure, pictures.ANIMATION_DPI))
        still, moving = _data_url("png", stills[-1]), _data_url("webp", pictures.animated_webp(stills))
        self._blocks.append({"kind": "picture", "caption": caption, "still": still, "moving": moving})

    def html(self, plugin: Plugin, result: Mapping[str, Any]) -> str:
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.filters["shown"] = shown
        template = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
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
        blocks = self._blocks + about + self._appendix
        return environment.from_string(template).render(plugin=plugin, result=result, blocks=blocks)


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


def _table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> dict[str, Any]:
    rows = list(rows)
    kept = rows[:MAX_TABLE_ROWS]
    if len(kept) < len(rows):
        caption += f" (the first {len(kept):,} of {len(rows):,})"
    numeric = [
        any(isinstance(row[at], Real) or str(row[at]).endswith("%") for row in kept)
        for at in range(len(header))
    ]
    return {"kind": "table", "caption": caption, "header": header, "rows": kept, "numeric": numeric}


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
