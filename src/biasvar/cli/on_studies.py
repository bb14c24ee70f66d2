"""The studies of model selection and of plain statistics."""

from typing import Any

import biasvar as bv
from biasvar.cli import estimators, values
from biasvar.cli.lineup import split_settings
from biasvar.cli.options import RunOptions
from biasvar.cli.problem import problem_from, usual_rows
from biasvar.cli.running import deliver, running, signed
from biasvar.learners.complexity import usual_range
from biasvar.learners.learner import Learner
from biasvar.simulation.formula import constant
from biasvar.simulation.plan import checked_sizes
from biasvar.simulation.statistic.named import TRUTHS


def selection(given: dict[str, Any]) -> None:
    run, (spec, settings) = RunOptions.taken_from(given), split_settings(given.pop("model"))
    settings, files = values.settings(given.pop("settings")) | settings, estimators.source_files(spec, given["loss"])
    with running(run, files) as execution:
        problem = problem_from(given)
        model = estimators.with_settings(estimators.for_a_problem(spec, problem.classes), settings)
        given["rules"], given["loss"] = values.words(given["rules"]) or None, estimators.name_or_loaded(given["loss"])
        given["param_name"], given["param_range"] = given.pop("param"), values.values(given.pop("values"))
        given["n"] = usual_rows(problem) if given["n"] is None else given["n"]
        if given["param_name"] is None and given["param_range"] is None:
            given["param_range"] = _fixed_value(Learner.of(model), settings, checked_sizes(given["n"], problem)[0])
        chosen = {name: value for name, value in given.items() if value is not None}
        result = bv.selection(model, problem, **chosen, **execution)
    deliver(signed(result, spec, inputs=files), run)


def _fixed_value(learner: Learner, settings: dict[str, Any], n: int) -> list[Any] | None:
    """A range of one value, if a setting has fixed the usual parameter."""
    usual = usual_range(learner, n)
    return [value for name, value in settings.items() if usual and learner.setting_named(name) == usual.name] or None


def statistic(given: dict[str, Any]) -> None:
    run, specs = RunOptions.taken_from(given), values.words(given["statistics"])
    files = estimators.source_files(*specs)
    with running(run, files) as execution:
        result = bv.simulate_statistic(
            {spec: estimators.name_or_loaded(spec) for spec in specs},
            given["distribution"],
            truth=given["truth"] if given["truth"] in TRUTHS else constant(given["truth"], "--truth"),
            n=values.values(given["n"]) or [],
            repeats=given["repeats"],
            **execution,
        )
    deliver(signed(result, result.provenance.model, inputs=files), run)
