"""The look of a report's pictures, and their way into bytes. No pyplot: it keeps global figures."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING, Any

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from noto_cjk_sans_otc import FONT_PATH
from numpy.typing import NDArray
from PIL import Image

if TYPE_CHECKING:
    from downwind_models.files.raster_grid import RasterGrid

WIDTH_IN = 8.6
DPI = 160
ANIMATION_DPI = 100

# Green means safe air and nothing else, so no series is green.
SERIES_COLOURS = ("#1657b5", "#d4640a", "#5a2ea6", "#4d5a69", "#1b9bc4", "#c2408f")

_SHOWN_CELLS = 1200
_STYLE: dict[str, Any] = {
    "font.family": ["DejaVu Sans", "Noto Sans CJK SC"],
    "font.size": 9,
    "axes.prop_cycle": f"cycler(color={list(SERIES_COLOURS)})",
    "axes.edgecolor": "#a9b3bf",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "grid.color": "#dde2e8",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "xtick.color": "#4d5a69",
    "ytick.color": "#4d5a69",
}


@cache
def _add_chinese_font() -> None:
    font_manager.fontManager.addfont(str(FONT_PATH))


@contextmanager
def new_figure(height_in: float) -> Iterator[Figure]:
    _add_chinese_font()
    with style.context(_STYLE, after_reset=True):
        yield Figure(figsize=(WIDTH_IN, height_in), layout="constrained")


def png(figure: Figure, dpi: int = DPI) -> bytes:
    # Users' text stays text, dollar signs too. Only the powers on a logarithmic axis are mathematics.
    for axes in figure.axes:
        axes.get_xticklabels(), axes.get_yticklabels()
    for text in figure.findobj(Text):
        if "$" in text.get_text() and not text.get_text().startswith(r"$\mathdefault"):
            text.set_parse_math(False)
    out = BytesIO()
    figure.savefig(out, format="png", dpi=dpi, metadata={"Software": None})
    return out.getvalue()


def animated_webp(stills: Sequence[bytes]) -> bytes:
    first, *rest = (Image.open(BytesIO(still)) for still in stills)
    durations_ms = [300] * len(rest) + [1500]
    out = BytesIO()
    first.save(out, "WEBP", save_all=True, append_images=rest, duration=durations_ms, quality=85, method=1)
    return out.getvalue()


def show_raster(axes: Axes, values: NDArray[Any], grid: "RasterGrid", **options: Any) -> AxesImage:
    """Draws (rows, columns) or (rows, columns, 3) in the grid's coordinates, true to shape.

    NaN is left blank. `values` may be a thinned copy that spans the grid. `options` are those of `imshow`.
    """
    step = math.ceil(max(values.shape[:2]) / _SHOWN_CELLS)
    rows, columns = grid.shape
    image = axes.imshow(
        values[::step, ::step], **{"interpolation": "nearest", "extent": (0, columns, rows, 0), **options}
    )
    a, b, c, d, e, f = grid.transform[:6]
    image.set_transform(Affine2D.from_values(a, d, b, e, c, f) + axes.transData)
    left, bottom, right, top = grid.bounds
    axes.set(xlim=(left, right), ylim=(bottom, top) if grid.georeferenced else (top, bottom))
    axes.set_aspect(1 / math.cos(math.radians((bottom + top) / 2)) if grid.in_degrees else 1)
    axes.locator_params(nbins=4)
    return image
