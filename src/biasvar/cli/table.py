"""From a file and its options to the arguments of an analysis."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from biasvar.cli.options import TableOptions
from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding
from biasvar.core.free_text import is_free_text
from biasvar.core.target import likely_task, task_findings
from biasvar.errors import InputError, listed
from biasvar.estimators.named import model
from biasvar.io import Table, read
from biasvar.tables.checking import checked_dataset
from biasvar.tables.checks.columns import sampled_columns
from biasvar.tables.checks.extremes import value_findings
from biasvar.tables.checks.identifiers import identifiers
from biasvar.tables.checks.suspects import Suspects
from biasvar.tables.inputs import subject_of
from biasvar.tables.supplied import SuppliedPredictions


def read_file(options: TableOptions) -> Table:
    # Columns that are dropped are read as text, so that nothing in them can stop the run.
    return read(
        options.file,
        sheet=options.sheet,
        time=options.time,
        target=options.target,
        text=(*options.text, *(name for name in options.drop if "," not in name and name != options.time)),
        decimal=options.decimal,
        day_first=options.day_first,
        encoding=options.encoding,
    )


@dataclass(frozen=True, eq=False)
class Inputs:
    X: pd.DataFrame
    y: pd.Series
    task: str
    structure: dict[str, Any]
    dataset: Dataset
    """With the identifiers still in it."""
    findings: list[Finding]

    @classmethod
    def of(cls, table: Table, options: TableOptions, users_models: list[Any]) -> "Inputs":
        # Findings name rows by the index.
        frame = table.frame.set_axis(table.row_numbers.rename("row"))
        target = table.column(str(options.target))
        group, time, weight = (name and table.column(name) for name in (options.group, options.time, options.weight))
        keep, drop = _columns(table, options.keep), _columns(table, options.drop)
        if target in {group, time, weight, *drop, *keep}:
            raise InputError(f"{target!r} is the target, and cannot also have another role.")
        X, y = frame.drop(columns=[target, *({group, weight} - keep - {None} | drop)]), frame[target]
        declared = next(filter(None, (subject_of(estimator).task for estimator in users_models)), None)
        task = options.task or declared or likely_task(y)
        structure = {"groups": frame.get(group), "time": frame.get(time), "sample_weight": frame.get(weight)}
        if supplied := next((each for each in users_models if isinstance(each, SuppliedPredictions)), None):
            # The plan has settled which columns are features, so the options that chose them need not be repeated.
            planned = [name for name in X.columns if name in supplied.plan.data.column_hashes]
            if len(planned) == len(supplied.plan.data.column_hashes):
                X, keep = X[planned], {*planned}
        dataset = checked_dataset(X, y, task, **structure)
        unwanted = tuple(name for name in identifiers(dataset, *sampled_columns(dataset)) if name not in {*keep, time})
        findings = [Finding("file", note) for note in table.notes]
        if unwanted:
            message = f"{listed(unwanted)} looks like an identifier, and is left out. --keep would keep it."
            findings.insert(0, Finding("identifier", message, unwanted, settled=True))
        if not options.task and not declared:
            findings += task_findings(y, task, target)
        return cls(X.drop(columns=list(unwanted)), y, task, structure, dataset, findings)

    def column_findings(self) -> list[Finding]:
        """Leaks and extreme values, for the commands whose analysis does not look for them."""
        suspects = Suspects.of(self.dataset)
        return [*suspects.leak_findings(self.dataset.name), *value_findings(self.dataset, suspects.extremes)]

    def coded(self) -> "Inputs":
        """With labels as pandas categories, which are read faster than strings, and never pass for text."""
        X = self.X.copy(deep=False)
        for name in [name for name, dtype in X.dtypes.items() if dtype.kind == "O" and not is_free_text(X[name])]:
            X[name] = X[name].astype("category")
        return replace(self, X=X)

    def features_of(self, table: Table) -> pd.DataFrame:
        """On that other file's row numbers."""
        X = table.frame[[table.column(name) for name in self.X.columns]].set_axis(self.X.columns, axis=1)
        return X.set_axis(table.row_numbers.rename("row"))

    def same_columns_of(self, table: Table) -> tuple[pd.DataFrame, pd.Series]:
        """The features, any weights and the target in another file, however it spells their names."""
        X, weights = self.features_of(table), self.structure["sample_weight"]
        if weights is not None and weights.name in table.frame.columns:
            X[weights.name] = table.frame[weights.name].to_numpy()
        return X, table.frame[table.column(str(self.y.name))]

    def estimator(self, spec: str, loaded: dict[str, Any]) -> Any:
        return loaded[spec] if spec in loaded else model(spec.lower(), self.y, task=self.task)

    @property
    def arguments(self) -> dict[str, Any]:
        return {"X": self.X, "y": self.y, "task": self.task, **self.structure}


def _columns(table: Table, typed: tuple[str, ...]) -> set[str]:
    """Each entry is a column's name, or several parted by commas."""
    lists = ([entry] if entry in table.frame.columns else entry.split(",") for entry in typed)
    return {table.column(name) for names in lists for name in names}
