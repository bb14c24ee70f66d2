"""A piece of advice in words."""

from biasvar.report.stories.scores import Score, error_name
from biasvar.report.stories.story import Step
from biasvar.report.wording import capital, percent, share_within
from biasvar.tables.advice import Advice
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.fixes import Fix

_LONGEST_WHOLE = 60


def step_of(diagnosis: Diagnosis, advice: Advice) -> Step:
    return Step(f"{advice.action}.", _gain(diagnosis, advice))


def step_to_fix(fix: Fix) -> Step:
    return Step(f"{fix.action}.", fix.messages, fix.code)


def parted(action: str) -> tuple[str, str]:
    """What to do, and apart from that any settings that would make it long."""
    gist, _, detail = action.partition(": ")
    return (action, "") if len(action) <= _LONGEST_WHOLE else (gist, detail)


def _gain(diagnosis: Diagnosis, advice: Advice) -> str:
    """In the metric's own units, where the advice has them."""
    if "error_share" in advice.setting:
        share = percent(advice.setting["error_share"])
        return f"If they prove wrong, {share} of the measured error goes with them. Most of that now counts as noise."
    if advice.before is None:
        return f"{capital(share_within(advice.gain, f'less {error_name(diagnosis.decomposition)}'))}."
    score = Score.of_advice(diagnosis, advice)
    return f"{capital(score.name)} from {score(score.now)} to {score.after(advice)}: {score.less(advice.gain)}."
