"""The look that all plots share. It is set on each artist, so no global setting changes."""

from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from biasvar.report import palette

SIZE = (6.4, 4.4)
_LETTERS_AN_INCH = 11.5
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


def halo() -> dict[str, Any]:
    """Keeps a label legible over lines."""
    return {"bbox": {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1.2}, "zorder": 7}


def add_legend(ax: Axes) -> None:
    """Below the axes, where it hides nothing, if the figure makes room for it. Otherwise inside."""
    handles, labels = ax.get_legend_handles_labels()
    figure = ax.figure
    if not handles or figure is None:
        return
    style: dict[str, Any] = {"handlelength": 1.9, "handletextpad": 0.5, "columnspacing": 1.3, "fontsize": "small"}
    if figure.figure.get_layout_engine() is None:
        ax.legend(handles, labels, edgecolor="none", framealpha=0.85, **style)
        return
    spec = ax.get_subplotspec()
    share = len(spec.colspan) / spec.get_gridspec().ncols if spec else ax.get_position().width
    letters = figure.bbox.width / figure.dpi * share * _LETTERS_AN_INCH * 10 / ax.xaxis.label.get_size()
    below = ax.transAxes + ScaledTranslation(0, -_depth_of_labels(ax) / 72, figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below, "borderaxespad": 0}
    ax.legend(handles, labels, ncols=_columns(labels, letters), frameon=False, **place, **style)


def _columns(labels: list[str], letters: float) -> int:
    """As few rows as will fit."""
    for rows in range(1, len(labels)):
        widths = [max(map(len, labels[at : at + rows])) + _HANDLE for at in range(0, len(labels), rows)]
        if sum(widths) <= letters:
            return len(widths)
    return 1


def _depth_of_labels(ax: Axes) -> float:
    """In points, the room that the ticks' labels and the axis's name take."""
    labels = ax.get_xticklabels()
    lines = [0.45 * len(one.get_text()) + 1 if one.get_rotation() else one.get_text().count("\n") + 1 for one in labels]
    return float(ax.xaxis.label.get_size()) * 1.2 * (max(lines, default=0) + 1) + 13


def keep_literal(ax: Axes) -> None:
    """The user's words are never read as mathematics or TeX, and get a font that has their letters."""
    legend = ax.get_legend()
    labels = [*ax.get_xticklabels(), *ax.get_yticklabels(), ax.xaxis.label, ax.yaxis.label, ax.title, *ax.texts]
    for label in (*labels, *(legend.get_texts() if legend else ())):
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
