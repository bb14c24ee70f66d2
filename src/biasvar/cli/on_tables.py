"""The commands that read a table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import biasvar as bv
from biasvar import report
from biasvar.cli import estimators, values
from biasvar.cli.choice import Choice
from biasvar.cli.gating import Gate
from biasvar.cli.options import RunOptions, TableOptions
from biasvar.cli.row_files import RowFiles
from biasvar.cli.running import deliver, print_json, printing, running, signed
from biasvar.cli.table import Inputs, read_file
from biasvar.core.result import FORMAT, plain
from biasvar.tables.caveats import row_findings
from biasvar.tables.checks.extremes import code_findings, extreme_inputs


def analyse(analysis: Callable[..., Any], given: dict[str, Any], then: Callable[[Any], Any] | None = None) -> Any:
    """Run a library call on the file. What is left of `given` after the shared options is the call's own."""
    table_options, run, chosen = TableOptions.taken_from(given), RunOptions.taken_from(given), Choice.taken_from(given)
    gate = Gate.taken_from(given, analysis)
    files = [table_options.file, *chosen.files, *estimators.source_files(given.get("loss"))]
    test_file, new_file = given.pop("test", None), given.pop("new", None)
    files += [path for path in (test_file, new_file) if path]
    row_files = RowFiles.taken_from(given)
    row_files.check(files, run.report)
    with running(run, files) as execution:
        arguments, table, loaded = _own_arguments(given), read_file(table_options), chosen.load()
        inputs = Inputs.of(table, table_options, list(loaded.values()))
        inputs = inputs if chosen.has_users_models else inputs.coded()
        models, candidates = chosen.built(inputs, loaded)
        if test_file:
            arguments["test"] = inputs.same_columns_of(read_file(replace(table_options, file=test_file, drop=())))
        if new_file:
            only_features = replace(table_options, file=new_file, target=None, drop=())
            arguments["X_new"] = inputs.features_of(read_file(only_features))
        result = analysis(models, **inputs.arguments, **candidates, **arguments, **execution)
    # These analyses check the columns themselves, and only those that the model reads.
    thorough = isinstance(result, bv.Diagnosis | bv.Decomposition | bv.Comparison)
    findings = inputs.findings if thorough else [*inputs.findings, *inputs.column_findings()]
    result = signed(result if then is None else then(result), chosen.name, findings, table.name, files)
    result = gate.compared(gate.accepting(result))
    try:
        row_files.save(result)
    finally:
        deliver(result, run)
    gate.judge(result)
    return result


def plan(given: dict[str, Any]) -> None:
    options, folder = TableOptions.taken_from(given), given.pop("out")
    inputs = Inputs.of(read_file(options), options, [])
    made = bv.plan(**inputs.arguments, random_state=given.pop("seed"), **given)
    made.save(folder)
    findings = [*inputs.findings, *inputs.column_findings(), *row_findings(inputs.dataset)]
    with printing():
        report.show_plan(made, folder, options.file, findings)


def _own_arguments(given: dict[str, Any]) -> dict[str, Any]:
    for option, argument in (("values", "param_range"), ("sizes", "train_sizes")):
        if option in given:
            given[argument] = values.values(given.pop(option))
    if "loss" in given:
        given["loss"] = estimators.name_or_loaded(given["loss"])
    if "param" in given:
        given["param_name"] = given.pop("param")
    if "scoring" in given:
        given["scoring"] = values.words(given["scoring"]) or None
    return given


def inspect(given: dict[str, Any]) -> None:
    options = TableOptions.taken_from(given)
    table = read_file(options)
    task = target = None
    if options.target is not None:
        inputs = Inputs.of(table, options, [])
        task, target = inputs.task, str(inputs.y.name)
        findings = [finding for finding in inputs.findings if finding.kind != "file"]
        findings += [*inputs.column_findings(), *row_findings(inputs.dataset)]
    else:
        findings = code_findings(extreme_inputs(table.frame))
    if not given["as_json"]:
        with printing():
            report.show_inspection(table, task, target, findings)
        return
    facts = {"file": table.name, "rows": len(table.frame), "task": task, "target": target, "notes": table.notes}
    print_json(plain({"format": FORMAT, "kind": "inspection", **facts, "findings": findings, "table": table.columns}))
