"""No sentence of a diagnosis contradicts one of its numbers, or another sentence. The text is read as a user would."""

import math
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import biasvar as bv
from biasvar.tables.inference.verdict import CLOSE_CALL, WORDS

FIGURE = r"-?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?%?"
LOSSES = {
    "squared": "mean squared error",
    "brier": "Brier score",
    "zero-one": "error rate",
    "roc_auc": "1 − ROC AUC",
    "mean_absolute_error": "mean absolute error",
}
ACTIONS = {"parameter": "Regularise more: set alpha=3 (now 1)", "other_family": "Switch to a kernel model"}


def value_of(figure):
    return float(figure.replace(",", "").rstrip("%")) / (100 if figure.endswith("%") else 1)


def rounds_to(value, figure):
    """Within one unit of the figure's last digit, of which there may be as few as three that count."""
    mantissa, _, power = figure.rstrip("%").partition("e")
    unit = 10.0 ** (int(power or 0) - len(mantissa.partition(".")[2]) - 2 * figure.endswith("%"))
    return abs(value - value_of(figure)) <= 1.001 * max(unit, 0.005 * abs(value))


def as_read(name, error):
    """From the definitions of the scores."""
    if name == "RMSE":
        return math.sqrt(error)
    return 1 - error if name in ("ROC AUC", "R²", "F1", "accuracy") else error


def between(text, start, end):
    return " ".join(text.partition(start)[2].partition(end)[0].split())


def check_how_much(diagnosis, text):
    if found := re.search(rf"(?i)(only )?about ({FIGURE}) of the [\w ]+ can be avoided", text):
        assert rounds_to(diagnosis.headroom.value, found[2])
        assert bool(found[1]) == (diagnosis.headroom.value < 0.1)
    elif "Nearly all of the" in text:
        assert diagnosis.headroom.value > 0.99
    else:
        assert diagnosis.verdict == "unclear" or diagnosis.decomposition.negligible
    shares = [value_of(share) for share in re.findall(rf"(?m)^  (?:Bias|Variance|Noise).*?  ({FIGURE})  ", text)]
    if shares:
        assert sum(shares) == pytest.approx(1, abs=0.025)
    assert not re.search(r"\b0(\.0+)? \(0(\.0+)? to 0(\.0+)?\)|\bnan\b|\d[BMT]\b|typically", text)


def check_why(diagnosis, text):
    terms, line = diagnosis.decomposition, diagnosis.line
    claims = {"bias": re.search(r"underfits \(bias\)|is biased", text), "variance": re.search(r"overfits \(", text)}
    if diagnosis.verdict == "unclear" or terms.negligible:
        assert not any(claims.values())
        return
    assert (bool(claims["bias"]), bool(claims["variance"])) == (terms.bias2.value >= line, terms.variance.value >= line)
    assert ("neither overfits nor underfits" in text) == (not any(claims.values()))
    if all(claims.values()):
        assert (claims["bias"].start() < claims["variance"].start()) == (terms.bias2.value > terms.variance.value)
    if "that another model learns from the same rows" in text:
        assert terms.bias2_at_least.value >= terms.bias2.value / 2 - 1e-12
    if "Most of its error looks like noise" in text:
        assert terms.noise.value > terms.error.value / 2
    assert ("close call" in text) == (diagnosis.confidence < CLOSE_CALL)


def check_scores(diagnosis, text):
    terms = diagnosis.decomposition
    name, now = re.search(rf"(?:Score now +|mislead: )(.+?) ({FIGURE}) on new rows", text).groups()
    name = name if name[1:2].isupper() or name in ("R²", "F1", "Brier score") else name.lower()
    assert rounds_to(as_read(name, terms.error.value), now)
    assert rounds_to(
        as_read(name, terms.cross_validated_error), re.search(rf"plain cross-validation gives ({FIGURE})", text)[1]
    )
    assert f"{name.lower()} is " in text.lower()
    if "is worse than a" in text:
        assert terms.error.low > terms.constant_error
    assert bool(re.search("is (worse|no better) than", text)) == (terms.error.value >= terms.constant_error)
    steps = re.findall(rf"from ({FIGURE}) to ({FIGURE}): (?:over )?({FIGURE}) (?:smaller|less error)", text)
    measured = [piece for piece in diagnosis.advice if piece.before is not None]
    assert len(steps) == len(measured)
    for (before, after, share), piece in zip(steps, measured, strict=True):
        left = 1 - piece.gain.value
        assert before == now != after
        assert rounds_to(as_read(name, terms.error.value * left), after)
        assert rounds_to(1 - (math.sqrt(left) if name == "RMSE" else left), share)
        assert piece.gain.value <= diagnosis.headroom.value + 0.005


def check_steps(diagnosis, text):
    first, rows = between(text, "First step", "More rows?"), between(text, "More rows?", "\n\n")
    kinds, gain = [piece.kind for piece in diagnosis.advice], diagnosis.more_data
    assert ("No change that was tried" in first) == (not kinds and not diagnosis.decomposition.negligible)
    assert not kinds or first.startswith(re.split("[:,]", diagnosis.advice[0].action)[0])
    if any(finding.undermines for finding in diagnosis.findings):
        assert (kinds[0], "Do not rely" in text) == ("fix", True)
        assert rows.startswith("Too early")
        assert "more_rows" not in kinds
        return
    assert "Do not rely" not in text
    assert rows.startswith(("Yes", "No", "Probably"))
    if rows.startswith("Yes") and "clear answer" not in rows:
        assert "more_rows" in kinds
        assert gain.low > 0
    else:
        assert "more_rows" not in kinds
    if rows.startswith(("No.", "Probably not")):
        assert "Collect more" not in first
        assert gain.value < (0.05 if rows.startswith("Probably") else 0.1)
    assert ("is rising" in rows) <= (gain.high < 0)


def check(diagnosis):
    text = str(diagnosis)
    for part in (check_how_much, check_why, check_scores, check_steps):
        part(diagnosis, text)
    assert diagnosis.summary in text or "Do not rely" in text
    assert " ".join(diagnosis.outlook.split()) in " ".join(text.split()) or diagnosis.advice[0].kind == "more_rows"


def made_up(base, rng):
    """Measurements of any size that agree with one another, as those of a real diagnosis do."""

    def around(value, low=0.0, high=np.inf):
        width = rng.choice([0.02, 0.3, 1]) * (abs(value) + 0.02 * scale) * rng.random(2)
        return bv.Estimate(value, value - width[0], value + width[1]).clipped(low, high)

    loss = str(rng.choice(list(LOSSES)))
    scale = error = 10 ** (rng.uniform(-7, 13) if loss in ("squared", "mean_absolute_error") else rng.uniform(-4, -0.4))
    shares = rng.dirichlet(rng.choice([0.3, 3], 4)) * [*rng.integers(2, size=2), 1, 1] + [0, 0, 1e-4, 1e-4]
    now, beyond, variance, noise = shares = shares / shares.sum()
    names = ("bias2_at_least", "bias2_beyond", "variance", "noise", "bias2", "noise_at_most", "error")
    sizes = (*shares, now + beyond, noise + beyond, 1)
    terms = {name: around(error * share) for name, share in zip(names, sizes, strict=True)}
    scale = 1
    ladder = ({**base.decomposition.ladder[0], "error": error * rng.uniform(1, 1.1)},)
    split = replace(
        base.decomposition, **terms, loss=loss, loss_label=LOSSES[loss], ladder=ladder,
        headroom=around(1 - noise, high=1), constant_error=error * rng.uniform(0.7, 2.4),
    )  # fmt: skip
    more = around(rng.uniform(-0.1, 1 - noise) * rng.random() ** 2, -1, 1)
    gains = {kind: rng.uniform(0, 1 - noise) for kind in ACTIONS if rng.random() < 0.6}
    gains = {kind: around(gain, 0.001, 1) for kind, gain in gains.items()} | {"more_rows": more}
    advice = [
        bv.Advice(
            kind, ACTIONS.get(kind, "Collect more rows: 480 in all"), gain, {}, metric=LOSSES[loss],
            before=split.error, after=around(error * (1 - gain.value)),
        )
        for kind, gain in gains.items() if gain.value >= 0.02 and gain.low > 0
    ]  # fmt: skip
    verdict, kind = WORDS[2 * (now + beyond >= 0.1) + (variance >= 0.1)], rng.integers(12)
    findings = {
        0: [bv.Finding("target_leak", "A leak.", ("a",))],
        1: [bv.Finding("diverged", "Wild."), bv.Finding("time_order", "In order.", ("b",))],
        2: [bv.Finding("no_signal", "No signal.")],
        3: [bv.Finding("imprecise", "Too few rows.")],
    }.get(kind, [])
    return replace(
        base, decomposition=split, more_data=more, advice=tuple(advice), findings=(), line=error / 10,
        verdict="unclear" if kind == 3 else verdict, confidence=rng.uniform(0.3, 1), segments=(), missed=(),
    ).with_findings(findings)  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_no_sentence_contradicts_made_up_measurements(example, seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        check(made_up(example("diagnosis"), rng))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_no_sentence_contradicts_a_real_diagnosis(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rng.choice([60, 200, 400]), 4)), columns=list("abcd"))
    signal = [X["a"] - X["b"], np.sin(2 * X["a"]) + X["b"] * X["c"], 0 * X["a"]][rng.choice(3, p=[0.4, 0.5, 0.1])]
    y = (signal + rng.choice([0.2, 1]) * rng.normal(size=len(X))).rename("y")
    if seed % 2:
        y, scoring = y > y.quantile(rng.choice([0.5, 0.85])), rng.choice([None, "roc_auc", "f1", "accuracy"])
    else:
        y, scoring = y * 10 ** rng.uniform(-3, 6), rng.choice([None, None, "mae", "r2"])
    X = X.assign(copy=y * 1.0) if seed % 10 == 0 else X
    model = bv.model(str(rng.choice(["linear", "tree", "knn"])), y)
    with warnings.catch_warnings(action="ignore"):
        check(bv.diagnose(model, X, y, scoring=scoring, budget=float(rng.choice([4, 16])), random_state=seed))


def test_a_diagnosis_of_classes_gives_events_per_parameter():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 3)), np.arange(120) < 20
    diagnosis = bv.diagnose(bv.model("linear", y), X + y[:, None], y, budget=8)
    assert (diagnosis.events, diagnosis.parameters, diagnosis.events_per_parameter) == (20, 4, 5)
    assert "5.0 events per parameter" in str(diagnosis)


def test_a_variance_effect_below_zero_is_explained(example):
    terms = example("diagnosis").decomposition
    negative = replace(terms, variance=bv.Estimate.around(-0.1 * terms.error.value, 0.1))
    assert ("below zero" in str(negative), "below zero" in str(terms)) == (True, False)
