"""Fitting a finished plot to the user's style, and to print in grey. Painters can then draw as if on white paper."""

import colorsys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PolyCollection, QuadMesh
from matplotlib.colors import to_hex, to_rgb, to_rgba, to_rgba_array
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from biasvar.report import palette

Colour = tuple[float, float, float, float]
USUAL_FONT_SIZE = 10
_LARGE_FONT_SIZE = 11.5
"""Beyond it, lines and markers grow with the lettering."""
_LINE_SETTINGS: tuple[Any, ...] = ("lines.linewidth", "lines.markersize", "lines.markeredgewidth")
_LUMA = (0.299, 0.587, 0.114)
_DARK = 0.45
"""A colour with less luma is a dark background, or too dim to be seen on one."""
_LIGHTNESS_ON_DARK = 0.68
_ON_DARK = {palette.INK: "#F2F4F6", palette.NOISE: "#767E88", palette.RULE: "#4A5058", palette.LIGHT_BIAS: "#8A6A25"}


def font_size() -> float:
    """That of the current style. Styles for talks and posters enlarge the ticks, and leave `font.size` alone."""
    ticks = FontProperties(size=matplotlib.rcParams["xtick.labelsize"]).get_size_in_points()
    return max(float(matplotlib.rcParams["font.size"]), ticks)


def painting() -> AbstractContextManager[None]:
    """The user's lettering, with the usual lines: some styles give markers no edge, which would hide the open ones."""
    lines = {name: matplotlib.rcParamsDefault[name] for name in _LINE_SETTINGS}
    return matplotlib.rc_context({"font.size": font_size(), **lines})


def adapt(ax: Axes, drawn: list[Artist]) -> None:
    """Change only the artists that were `drawn`, since the axes may hold the user's own too."""
    _thicken(drawn, font_size() / _LARGE_FONT_SIZE)
    _hatch_noise(drawn)
    paper = _background(ax)
    if not _is_dark(paper):
        return
    texts = [artist for artist in drawn if isinstance(artist, Text)]
    for halo in filter(None, (text.get_bbox_patch() for text in texts)):
        halo.set_facecolor(paper)
    if _is_shaded(drawn):
        return
    _recolour([*drawn, *ax.get_xgridlines(), *ax.get_ygridlines()], lambda colour: _on_dark(colour, paper))
    for text in texts:
        if _is_dark(text.get_color()):
            text.set_color(_on_dark(to_rgba(text.get_color()), paper))


def adapt_legend(ax: Axes, drawn: list[Artist]) -> None:
    """A heat map stays light under a dark style, so the key to its marks needs a light ground too."""
    if (legend := ax.get_legend()) and _is_shaded(drawn) and _is_dark(_background(ax)):
        legend.set_frame_on(True)
        legend.get_frame().set(facecolor="white", alpha=1)
        for text in legend.get_texts():
            text.set_color(palette.INK)


def _is_shaded(drawn: list[Artist]) -> bool:
    return any(isinstance(artist, QuadMesh | AxesImage) for artist in drawn)


def _thicken(drawn: list[Artist], factor: float) -> None:
    for line in drawn if factor > 1 else ():
        if isinstance(line, Line2D):
            line.set_linewidth(factor * line.get_linewidth())
            line.set_markersize(factor * line.get_markersize())
            line.set_markeredgewidth(factor * line.get_markeredgewidth())


def _hatch_noise(drawn: list[Artist]) -> None:
    """In grey, noise is as dark as bias."""
    for artist in drawn:
        if isinstance(artist, Patch | PolyCollection):
            faces = to_rgba_array(artist.get_facecolor())
            if len(faces) and (faces == to_rgba(palette.NOISE)).all():
                artist.set(hatch="//", edgecolor="white", linewidth=0)


def _background(ax: Axes) -> Colour:
    layers = (to_rgba(layer.get_facecolor()) for layer in (ax, ax.figure, ax.figure.figure))
    behind_the_text = to_rgba("white" if _is_dark(matplotlib.rcParams["text.color"]) else "black")
    return next((layer for layer in layers if layer[3] > 0), behind_the_text)


def _is_dark(colour: Any) -> bool:
    return bool(np.dot(to_rgb(colour), _LUMA) < _DARK)


def _on_dark(colour: Colour, paper: Colour) -> Colour:
    name, alpha = to_hex(colour).upper(), colour[3]
    if name == "#FFFFFF":
        return (*paper[:3], alpha)
    if name in _ON_DARK:
        return (*to_rgb(_ON_DARK[name]), alpha)
    if not _is_dark(colour):
        return colour
    hue, _, saturation = colorsys.rgb_to_hls(*colour[:3])
    return (*colorsys.hls_to_rgb(hue, _LIGHTNESS_ON_DARK, saturation), alpha)


def _recolour(artists: Iterable[Artist], change: Callable[[Colour], Colour]) -> None:
    for artist in artists:
        if isinstance(artist, Line2D):
            names: tuple[str, ...] = ("color", "markerfacecolor", "markeredgecolor")
        else:
            names = ("facecolor", "edgecolor") if isinstance(artist, Patch | Collection) else ()
        # All are read before any is set, since a marker's colours follow its line's.
        before = {name: to_rgba_array(getattr(artist, f"get_{name}")()) for name in names}
        for name, colours in before.items():
            if colours[:, 3].any():
                after = [change(tuple(colour)) for colour in colours]
                artist.set(**{name: after if isinstance(artist, Collection) else after[0]})
