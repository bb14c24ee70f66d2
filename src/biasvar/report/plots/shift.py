"""The error on a test set, beside the cross-validated error."""

from matplotlib.axes import Axes

from biasvar.core.estimate import Estimate
from biasvar.core.reading import Reading
from biasvar.report import palette
from biasvar.report.plots.bar_rows import fit_axis, name_rows, whisker
from biasvar.report.wording import capital
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.diagnosis_result import Diagnosis


def shift(ax: Axes, result: Decomposition | Diagnosis) -> str:
    terms = result.decomposition if isinstance(result, Diagnosis) else result
    features_moved = any(finding.kind == "shift" and finding.columns for finding in terms.findings)
    # The plain figure, which the finding and `shift` rest on, and not the one that is carried up to all the rows.
    plain = terms.ladder[0]["error"] / (terms.error.value or 1)
    rows = {
        "Cross-validated": (Estimate(*(plain * end for end in vars(terms.error).values())), palette.TEST),
        "On training rows like\nthe test set's": (terms.expected_test_error if features_moved else None, palette.TEST),
        "Test set": (terms.test_error, palette.HOLDOUT),
    }
    reading = Reading.of(terms.loss_label)
    shown = {name: (reading.estimate(error), colour) for name, (error, colour) in rows.items() if error is not None}
    name_rows(ax, list(shown), capital(reading.name))
    form = reading.format(terms.error.value)
    for row, (error, colour) in enumerate(shown.values()):
        ax.barh(row, error.value, 0.5, color=colour, alpha=0.45)
        whisker(ax, row, error, form(error.value))
    fit_axis(ax, [error for error, _ in shown.values()], room=0.14)
    return ""
