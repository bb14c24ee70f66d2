"""The story of a simulation."""

from collections.abc import Sequence

import numpy as np

from biasvar.report.slices import at_noise, focus, noise_words, value_words
from biasvar.report.stories.common import bar, findings_of
from biasvar.report.stories.story import Bar, Story, StoryTable
from biasvar.report.wording import (
    Format,
    assignment,
    capital,
    count,
    counted,
    like,
    listing,
    parameter,
    setting,
    term_names,
)
from biasvar.simulation.result import Simulation

TERM_COLUMNS = {"bias": "bias2", "variance": "variance", "noise": "noise"}
_EXTREME = 100


def of_simulation(whole: Simulation) -> Story:
    study = at_noise(whole)
    best, swept = focus(study), len(study.values) > 1
    method = "exact" if study.method == "exact" else counted(study.repeats, "training sets")
    noise = [f"noise = {_span(list(map(setting, whole.noise_levels)))}"] if whole.by_noise else []
    models = study.provenance.model
    at = f" {'of' if study.models else 'at'} {words}" if (words := value_words(study, best)) else ""
    return Story(
        title=f"Simulation of {study.problem}",
        facts=(study.task, f"n = {_span(list(map(count, study.sizes)))}", *noise, models, method),
        **findings_of(whole.findings),
        label=f"Best: {value_words(study, best)}" if swept and _ran(study) else "",
        headline=_headline(whole),
        lines=tuple(
            filter(None, (_ties(study), _by_median(study), best_by_size(whole), best_by_noise(whole), unshifted(study)))
        ),
        bars_title=f"{capital(study.loss_label)}{at}: {error_format(study)(study['e_out'][-1, best])}",
        bars=bars_at(study, best) if _ran(study) else (),
        table=_table(whole),
    )


def bars_at(study: Simulation, position: int, row: int = -1) -> tuple[Bar, ...]:
    names, form, error = term_names(study.loss), error_format(study), study["e_out"][row, position]
    parts = {term: study[column][row, position] for term, column in TERM_COLUMNS.items()}
    whole = np.nansum(list(parts.values())) if error > _round_off(study) else 0
    return tuple(bar(term, names[term], part, whole, form(part)) for term, part in parts.items())


def error_format(study: Simulation) -> Format:
    notable = study["e_out"][study["e_out"] > _round_off(study)]
    least = notable.min() if notable.size else 1
    # Where even the best fits are extreme, their error would round the training error and the noise to zero.
    usual = np.nanmax(study["noise"], initial=0) + study.mean_square_truth
    return like(usual if 0 < _EXTREME * usual < least else least, 4 if study.method == "exact" else 3)


def best_by_size(study: Simulation) -> str:
    held = f"At {noise_words(study)}, the" if len(study.noise_levels) > 1 else "The"
    return _best_along(study, held, "n", list(map(count, study.sizes)), study.best_positions)


def best_by_noise(whole: Simulation) -> str:
    positions = [study.best_positions[-1] for study in whole.by_noise]
    held = f"At n = {count(whole.sizes[-1])}, the" if len(whole.sizes) > 1 else "The"
    return _best_along(whole, held, "noise", list(map(setting, whole.noise_levels)), positions)


def unshifted(study: Simulation) -> str:
    if "e_out_unshifted" not in study.columns or not _ran(study):
        return ""
    error = error_format(study)(study["e_out_unshifted"][-1, focus(study)])
    return f"That is on the test design. On inputs like the training ones, the error is {error}."


def _best_along(study: Simulation, opening: str, axis: str, labels: list[str], positions: Sequence[int | None]) -> str:
    if len(labels) < 2 or len(study.values) == 1:
        return ""
    subject = "model" if len(study.models) > 1 else parameter(study.param_name) or "setting"
    firsts: list[tuple[str, str]] = []
    for label, position in zip(labels, positions, strict=True):
        if position is not None and (not firsts or firsts[-1][1] != _short_words(study, position)):
            firsts.append((label, _short_words(study, position)))
    if len(firsts) == 1:
        return f"{opening} best {subject} is the same at every {'n' if axis == 'n' else 'noise level'}."
    return f"{opening} best {subject} is {listing(f'{best} from {axis} = {label}' for label, best in firsts)}."


def _short_words(study: Simulation, position: int) -> str:
    if len(study.models) > 1:
        return setting(study.model_names[position])
    return setting(study.values[position]) if study.param_name else f"({value_words(study, position)})"


def _span(labels: list[str]) -> str:
    return labels[0] + f" to {labels[-1]}" * (len(labels) > 1)


def _round_off(study: Simulation) -> float:
    """An exact fit leaves an error below this. It has no shares, and should not set the number of decimals."""
    return 1e-22 * study.mean_square_truth


def _ran(study: Simulation) -> bool:
    return study.best_positions[-1] is not None


def _headline(whole: Simulation) -> str:
    study = at_noise(whole)
    given = counted(study.sizes[-1], "training points")
    given += f" and noise of {setting(whole.noise_levels[-1])}" if whole.by_noise else ""
    if not _ran(study):
        return f"With {given}, every fit failed."
    e_in, e_out = (error_format(study)(study[name][-1, focus(study)]) for name in ("e_in", "e_out"))
    least = "at best " * (len(study.values) > 1)
    return f"With {given}, the {study.loss_label} on new data is {least}{e_out}, against {e_in} in training."


def _ties(study: Simulation) -> str:
    tied = np.flatnonzero(study["label"][-1] == "tied").tolist()
    if not tied:
        return ""
    if study.param_name and not study.models:
        others = f"{parameter(study.param_name)} = {listing(setting(study.values[at]) for at in tied)}"
    else:
        words = (value_words(study, at) for at in tied)
        others = listing((f"({one})" if "," in one else one for one in words), 4)
    return f"It is statistically tied with {others}."


def _by_median(study: Simulation) -> str:
    pick = study.median_positions[-1] if study.median_positions else None
    if pick is None or pick == focus(study) or not study["heavy_tails"][-1, pick]:
        return ""
    return f"By the median error the best is {value_words(study, pick)}, whose mean a few extreme fits raise."


def _keys(study: Simulation) -> list[tuple[str, list[str]]]:
    """The columns that tell the values apart."""
    if len(study.values) == 1:
        return []
    settings = [study.settings_at(position) for position in range(len(study.values))]
    names = list(dict.fromkeys(name for one in settings for name in one))
    keys = [("model", list(map(setting, study.model_names)))] * bool(study.model_names)
    if len(names) > 1 and any(list(one) != names for one in settings):  # Each model has parameters of its own.
        return [*keys, ("setting", [", ".join(assignment(*pair) for pair in one.items()) for one in settings])]
    return keys + [(parameter(name), [setting(one[name]) if name in one else "" for one in settings]) for name in names]


def _table(whole: Simulation) -> StoryTable | None:
    if whole["e_out"].size == 1:
        return None
    levels, names, swept = whole.by_noise or (whole,), term_names(whole.loss), len(whole.values) > 1
    level, row, position = np.indices((len(levels), len(whole.sizes), len(whole.values))).reshape(3, -1)
    keys = [("noise", [setting(whole.noise_levels[at]) for at in level])] if len(levels) > 1 else []
    keys += [("n", [count(whole.sizes[at]) for at in row])] * (len(whole.sizes) > 1)
    keys += [(name, [labels[at] for at in position]) for name, labels in _keys(whole)]
    figures = {"E_in": "e_in", "E_out": "e_out"}
    figures |= {"± s.e.": "e_out_se"} if whole.method != "exact" else {}
    figures |= {"Median": "e_out_median"} if whole["heavy_tails"].any() else {}
    figures |= {"Unshifted": "e_out_unshifted"} if "e_out_unshifted" in whole.columns else {}
    figures |= {names[term]: column for term, column in TERM_COLUMNS.items()}
    forms = list(map(error_format, levels))
    columns = keys + [
        (label, [forms[at](value) for at, value in zip(level, whole[name].flat, strict=True)])
        for label, name in figures.items()
    ]
    columns += [("", [label or "" for label in whole["label"].flat])] * swept
    header, cells = zip(*columns, strict=True)
    bests = [at for study in levels for at in study.best_positions]
    marked = [block * len(whole.values) + at for block, at in enumerate(bests) if at is not None and swept]
    title = f"{capital(whole.loss_label)} in training (E_in) and on new data (E_out)"
    words = (*range(len(keys)), len(keys) + len(figures))
    return StoryTable(title, header, tuple(zip(*cells, strict=True)), tuple(reversed(marked)), words)
