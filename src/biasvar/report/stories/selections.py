"""The story of a study of model selection."""

import numpy as np

from biasvar.report.stories.common import findings_of
from biasvar.report.stories.story import Story, StoryTable
from biasvar.report.wording import (
    MISSING,
    Format,
    assignment,
    capital,
    count,
    counted,
    like,
    parameter,
    percent,
    setting,
)
from biasvar.simulation.selection.result import Selection

_RULE_NAMES = {"loo": "Leave-one-out", "one-se": "One-SE CV", "aic": "AIC", "bic": "BIC", "cp": "Cp"}
_ROUND_OFF = 1e-20
"""An error below this is that of an exact fit, and should not set the number of decimals."""


def rule_names(study: Selection) -> list[str]:
    return [_RULE_NAMES.get(rule) or f"{f'{study.cv}-fold' if rule == 'cv' else rule} CV" for rule in study.rules]


def has_choice(study: Selection) -> bool:
    return len(study.values) > 1


def error_format(study: Selection) -> Format:
    return _format(study.by_value["e_out"][study.best_position], 4)


def regret_format(study: Selection) -> Format:
    """Regret may be a small part of the error, and then gets more decimals."""
    least = study.by_value["e_out"][study.best_position]
    return _format(np.clip(np.nanmedian(np.abs(study["regret"])), least / 100, least), 3)


def _format(reference: float, digits: int) -> Format:
    form = like(reference if reference > _ROUND_OFF else 1, digits)
    return lambda value: MISSING if np.isnan(value) else form(value)


def of_selection(study: Selection) -> Story:
    least, rows = error_format(study)(study.by_value["e_out"][study.best_position]), counted(study.n, "training points")
    return Story(
        title=f"Model selection on {study.problem}",
        facts=(study.task, f"n = {count(study.n)}", study.provenance.model, counted(study.repeats, "training sets")),
        **findings_of(study.findings),
        label=f"Best: {assignment(study.param_name, study.best)}" if has_choice(study) else "",
        headline=f"With {rows}, the {study.loss_label} on new data is {'at best ' * has_choice(study)}{least}.",
        lines=(*_on_choices(study), on_claims(study)),
        table=_rules(study),
        more_tables=(_choices(study), _curves(study)) if has_choice(study) else (),
    )


def _on_choices(study: Selection) -> tuple[str, ...]:
    if not has_choice(study):
        return ()
    names, often = rule_names(study), int(np.nanargmax(study["picks_best"]))
    most = ", the most of any rule" * (len(names) > 1)
    return f"{names[often]} picks it {percent(study['picks_best'][often])} of the time{most}.", on_regret(study)


def on_regret(study: Selection) -> str:
    at = study.rules.index(study.best_rule)
    lead = "costs least:" if len(study.rules) > 1 else "costs"
    regret, best = regret_format(study)(study["regret"][at]), assignment(study.param_name, study.best)
    return f"Choosing by {rule_names(study)[at]} {lead} {regret} more error than always taking {best}."


def on_claims(study: Selection) -> str:
    at, form = int(np.nanargmax(np.abs(study["optimism"]))), error_format(study)
    subject = "The estimate that errs most on average is" if len(study.rules) > 1 else "The estimate is"
    claimed, actual = form(study["claimed"][at]), form(study["e_out"][at])
    return f"{subject} that of {rule_names(study)[at]}: it claims {claimed} where the true error is {actual}."


def _rules(study: Selection) -> StoryTable:
    form, choosing = error_format(study), has_choice(study)
    shares = {"Best": "picks_best", "Simpler": "picks_simpler", "More complex": "picks_more_complex"}
    figures = [("E_out", "e_out"), *[("Median", "e_out_median")] * bool(study["heavy_tails"].any())]
    figures += [("Regret", "regret"), ("± s.e.", "regret_se")] * choosing
    figures += [("Claimed", "claimed"), ("Optimism", "optimism"), ("± s.e.", "optimism_se")]
    columns = [("Rule", rule_names(study))]
    columns += [(label, list(map(percent, study[name]))) for label, name in shares.items()] * choosing
    forms = dict.fromkeys(("regret", "regret_se"), regret_format(study))
    columns += [(label, list(map(forms.get(name, form), study[name]))) for label, name in figures]
    header, cells = zip(*columns, strict=True)
    title = "What each rule picks, its error on new data (E_out), and the error that it claims"
    title = title if choosing else "The error on new data (E_out), and the error that each rule claims"
    return StoryTable(title, header, tuple(zip(*cells, strict=True)), (study.rules.index(study.best_rule),) * choosing)


def _choices(study: Selection) -> StoryTable:
    rows = ((setting(value), *map(count, counts)) for value, counts in zip(study.values, study.counts.T, strict=True))
    header = parameter(study.param_name), *rule_names(study)
    return StoryTable("How often each value was chosen", header, tuple(rows), (study.best_position,))


def _curves(study: Selection) -> StoryTable:
    shown = {"E_in": "e_in", "E_out": "e_out"} | dict(zip(rule_names(study), study.rules, strict=True))
    columns = {
        label: study.by_value[name] for label, name in shown.items() if name != "one-se" or "cv" not in study.rules
    }
    cells = (map(error_format(study), column) for column in columns.values())
    rows = tuple(zip(map(setting, study.values), *cells, strict=True))
    title = f"{capital(study.loss_label)} at each value, and each rule's mean estimate of it"
    return StoryTable(title, (parameter(study.param_name), *columns), rows, (study.best_position,))
