"""The story of a diagnosis: its first screen, then the parts, the other steps, and where the error is."""

from biasvar.report.stories import answers
from biasvar.report.stories.advice import step_of, step_to_fix
from biasvar.report.stories.common import opening
from biasvar.report.stories.curves import learning_table, validation_table
from biasvar.report.stories.parts import evidence, parts_of, standing
from biasvar.report.stories.scores import Score
from biasvar.report.stories.story import Story
from biasvar.report.stories.where import places_of
from biasvar.report.wording import count, counted, number
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.fixes import FIX, fixes_for

_TOLD_FIRST = ("no_signal",)
"""The findings that the headline gives, so that they need no note."""


def of_diagnosis(diagnosis: Diagnosis) -> Story:
    diagnosis = diagnosis.with_findings(())  # One that was stored by 0.1.0 has held nothing back.
    split, curve, fixes = diagnosis.decomposition, diagnosis.validation_curve, fixes_for(diagnosis.findings)
    curves = [learning_table(diagnosis.learning_curve, as_read=True)]
    curves += [] if curve is None else [validation_table(curve, as_read=True)]
    steps = (*map(step_to_fix, fixes), *(step_of(diagnosis, one) for one in diagnosis.advice if one.kind != FIX))
    parts = parts_of(split, Score.of_terms(diagnosis))
    notes = (*_in_terms(diagnosis), *parts.get("bars_notes", ()), *_per_parameter(diagnosis))
    parts["bars_notes"] = _as_measured(diagnosis) if fixes else notes
    told = {finding for fix in fixes for finding in fix.findings}
    others = [one for one in diagnosis.findings if one not in told and (fixes or one.kind not in _TOLD_FIRST)]
    return Story(
        **opening(diagnosis, "Diagnosis", others),
        headline=answers.headline(diagnosis),
        is_alarm=bool(fixes),
        answers=answers.answers(diagnosis),
        **parts,
        steps=steps[1:],
        held_back=tuple(step_of(diagnosis, piece) for piece in diagnosis.held_back),
        places=() if is_spoilt(diagnosis) else places_of(diagnosis),
        more_tables=(*curves, *evidence(split)),
    )


def is_spoilt(diagnosis: Diagnosis) -> bool:
    """Whether a finding puts every measured error in doubt, and so also where it lies."""
    return any(fix.fault.spoils_fits for fix in fixes_for(diagnosis.findings))


def _as_measured(diagnosis: Diagnosis) -> tuple[str, ...]:
    """What the first screen would have said, but for the warning."""
    found = answers.how_much(diagnosis), answers.cause(diagnosis), answers.verdict(diagnosis)
    return f"As measured, which may mislead: {answers.error_now(diagnosis)}", " ".join(found)


def _in_terms(diagnosis: Diagnosis) -> tuple[str, ...]:
    """Where the model stands in the loss of the terms, if the first screen gives another metric."""
    now = standing(diagnosis.decomposition, Score.of_terms(diagnosis))
    return () if now == answers.error_now(diagnosis) else (f"{now.lead} {now.words}",)


def _per_parameter(diagnosis: Diagnosis) -> tuple[str, ...]:
    if not diagnosis.parameters or diagnosis.decomposition.negligible:
        return ()
    parameters = counted(diagnosis.parameters, "parameters")
    if diagnosis.task == "regression":
        ratio = f"{_ratio(diagnosis.rows_per_parameter)} rows per parameter"
    elif diagnosis.events is None:
        return ()
    else:
        parameters += f" and {counted(diagnosis.events, 'rows')} of the rarest class"
        ratio = f"{_ratio(diagnosis.events_per_parameter)} events per parameter"
    return (f"With {parameters} there are {ratio}; a rule of thumb asks for 10.",)


def _ratio(value: float | None) -> str:
    return count(value) if value and value >= 10 else number(value or 0, 2)
