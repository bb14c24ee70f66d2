"""The look that all plots share. It is set on each artist, so no global setting changes."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from biasvar.report import palette
from biasvar.report.plots.theme import USUAL_FONT_SIZE, font_size

Style = dict[str, Any]
SIZE = (6.4, 4.4)
_LETTERS_AN_INCH = 13.5
_HANDLE = 6


def blank(size: tuple[float, float] = SIZE) -> Axes:
    """Axes that pyplot does not know of, so they need no backend and no closing."""
    return Figure(figsize=size, layout="constrained").add_subplot()


def dress(ax: Axes, grid: str | None = "y") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(palette.NOISE)
    ax.tick_params(color=palette.NOISE, length=3)
    ax.set_axisbelow(True)
    ax.grid(False)
    if grid:
        ax.grid(True, axis="x" if grid == "x" else "y", color=palette.RULE, linewidth=0.7)


def halo() -> Style:
    """Keeps a label legible over lines."""
    return {"bbox": {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1.2}, "zorder": 7}


def legend_label(words: str) -> str:
    """matplotlib leaves out of the legend a label that starts with an underscore, as the user's name may."""
    return f" {words}" if words.startswith("_") else words


def add_legend(ax: Axes) -> None:
    """Below the axes, where it hides nothing, if the figure makes room for it. Otherwise inside."""
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        inside: Style = {"edgecolor": "none", "framealpha": 0.85}
        place = inside if ax.figure.figure.get_layout_engine() is None else _below(ax, labels)
        style: Style = {"handlelength": 1.9, "handletextpad": 0.5, "columnspacing": 1.3, "fontsize": "small"}
        keep_literal(ax.legend(handles, labels, **place, **style).get_texts())


def _below(ax: Axes, labels: list[str]) -> Style:
    figure, spec = ax.figure, ax.get_subplotspec()
    share = len(spec.colspan) / spec.get_gridspec().ncols if spec else ax.get_position().width
    scale = USUAL_FONT_SIZE / font_size()
    return {
        "loc": "upper center",
        "bbox_to_anchor": (0.5, 0),
        "bbox_transform": ax.transAxes + ScaledTranslation(0, -_depth_of_labels(ax) / 72, figure.dpi_scale_trans),
        "borderaxespad": 0,
        "frameon": False,
        "ncols": _columns(labels, figure.bbox.width / figure.dpi * share * _LETTERS_AN_INCH * scale),
    }


def _columns(labels: list[str], letters: float) -> int:
    """As few rows as will fit."""
    for rows in range(1, len(labels)):
        widths = [max(map(len, labels[at : at + rows])) + _HANDLE for at in range(0, len(labels), rows)]
        if sum(widths) <= letters:
            return len(widths)
    return 1


def _depth_of_labels(ax: Axes) -> float:
    """In points, the room that the ticks' labels and the axis's name take."""
    tallest = max((label.get_window_extent().height for label in ax.get_xticklabels()), default=0)
    return (
        tallest * 72 / ax.figure.dpi
        + 1.2 * ax.xaxis.label.get_fontproperties().get_size()
        + 1.5 * max(font_size(), USUAL_FONT_SIZE)
    )


def keep_literal(labels: Iterable[Text]) -> None:
    """The user's words are never read as mathematics or TeX, and get a font that has their letters."""
    for label in labels:
        label.set_parse_math(False)
        label.set_usetex(False)
        if not label.get_text().isascii():
            _add_fonts(label)


def _add_fonts(label: Text) -> None:
    own = _letters_of(font_manager.findfont(label.get_fontproperties()))
    lacking = {ord(letter) for letter in label.get_text() if letter != "\n"} - own
    families = [family for code in sorted(lacking) if (family := _family_with(code))]
    label.set_fontfamily(list(dict.fromkeys([*label.get_fontfamily(), *families])))


@cache
def _letters_of(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # The list of fonts is cached, and may name one that is gone.
        return frozenset()


@cache
def _family_with(code: int) -> str | None:
    fonts = [font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400]
    fonts.sort(key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, "Mono" in font.name, font.name))
    # The Last Resort font has a box for every letter.
    return next((one.name for one in fonts if "Last Resort" not in one.name and code in _letters_of(one.fname)), None)
