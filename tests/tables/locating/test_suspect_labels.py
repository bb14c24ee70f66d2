import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

import biasvar as bv
from biasvar.cli.commands import cli
from biasvar.core.dataset import Dataset
from biasvar.core.losses import LOSSES
from biasvar.tables.locating.suspect_labels import LabelCheck, check_labels, label_noise


def of_two_classes(residuals_of, table, y, probability):
    return label_noise(
        residuals_of(table, np.c_[~y, y], np.c_[1 - probability, probability], others=[0.5], loss=LOSSES["brier"])
    )


def test_the_chances_are_those_of_bayes_rule(table, residuals_of, rng):
    probability, flipped = expit(10 * table["a"].to_numpy()), rng.random(1200) < 0.1
    y = (rng.random(1200) < probability) ^ flipped
    noise = of_two_classes(residuals_of, table, y, expit(3 * table["a"].to_numpy()))
    right = np.where(y, probability, 1 - probability)
    assert noise.stands_out
    assert np.abs(noise.chances - 0.1 * (1 - right) / (0.1 * (1 - right) + 0.9 * right)).mean() < 0.02


def test_labels_that_are_only_uncertain_seldom_stand_out(table, residuals_of, rng):
    probability = expit(4 * table["a"].to_numpy())
    draws = (rng.random(1200) < probability for _ in range(20))
    assert sum(of_two_classes(residuals_of, table, y, probability).stands_out for y in draws) <= 4


def test_a_rare_class_that_no_model_can_predict_is_seldom_taken_for_flips(table, residuals_of, rng):
    second, alarms = expit(8 * table["a"].to_numpy()), 0
    for _ in range(8):
        is_rare, guess = rng.random(1200) < 0.1, expit(rng.normal(-2.4, 1.5, 1200))
        y = np.where(is_rare, 2, rng.random(1200) < second)
        predicted = np.c_[(1 - guess) * (1 - second), (1 - guess) * second, guess]
        noise = label_noise(residuals_of(table, np.eye(3)[y], predicted, others=[1 / 3], loss=LOSSES["brier"]))
        alarms += noise.stands_out
    assert alarms <= 2


def test_a_quantity_is_held_to_the_scatter_of_rows_like_it(table, residuals_of, rng):
    noisy = (table["shop"] == "web").to_numpy()
    truth = 20 * table["a"].to_numpy()
    y = truth + rng.normal(size=1200) * np.where(noisy, 5, 1)
    assert not label_noise(residuals_of(table, y, truth, others=[0, truth])).stands_out
    typos = np.flatnonzero(~noisy)[:4]
    y[typos] += 12
    noise = label_noise(residuals_of(table, y, truth, others=[0, truth]))
    assert noise.stands_out
    assert set(np.flatnonzero(noise.chances > 0.5)) == set(typos)


@pytest.fixture
def pets(rng):
    """Two classes far apart, with the first label missing and every twentieth flipped."""
    is_cat, flipped = rng.random(400) < 0.5, np.arange(400) % 20 == 7
    frame = pd.DataFrame({"size": rng.normal(size=400) + 10 * is_cat, "pet": np.where(is_cat ^ flipped, "=cat", "dog")})
    frame.loc[0, "pet"] = None
    return frame.set_axis([f"animal {number}" for number in range(400)])


def test_flipped_labels_are_listed_on_the_users_index_and_shared_only_by_number(no_references, pets, tmp_path):
    diagnosis = bv.diagnose(LogisticRegression(), pets[["size"]], pets["pet"], cv=3, budget=8)
    suspects = diagnosis.suspect_labels.head(20)
    assert set(suspects.index) == set(pets.index[7::20])
    assert suspects["label"].tolist() == pets["pet"][suspects.index].tolist()
    assert (suspects["expected"] != suspects["label"]).all()
    assert (diagnosis.advice[-1].kind, diagnosis.advice[-1].estimator) == ("check_labels", None)
    assert diagnosis.advice[-1].gain.high <= diagnosis.headroom.high
    assert diagnosis.advice[-1].gain.value <= diagnosis.headroom.value
    assert "20 of 399 rows tested are probably mislabelled" in str(diagnosis)
    assert diagnosis.plot("labels", Figure().add_subplot()).has_data()
    assert "animal" not in json.dumps(diagnosis.to_dict()) + diagnosis._repr_html_()
    diagnosis.save(tmp_path / "result.json")
    assert list(pets.index[bv.load(tmp_path / "result.json").suspect_labels.index[:20]]) == list(suspects.index)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(diagnosis)).suspect_labels, diagnosis.suspect_labels)


def test_clean_labels_give_an_empty_frame(no_references, pets):
    suspects = bv.diagnose(LogisticRegression(), pets[["size"]], pets["size"] > 5, budget=4).suspect_labels
    assert (len(suspects), list(suspects.columns)) == (0, ["label", "expected", "chance"])


def test_the_command_line_saves_rows_by_their_number_in_the_file(no_references, pets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pets.to_csv("pets.csv", index=False)

    def run(options):
        return CliRunner().invoke(cli, f"diagnose pets.csv --target pet --cv 3 --budget 8 --jobs 1 {options}")

    printed = run("--suspects s.csv --by-row r.csv").stdout
    suspects = pd.read_csv("s.csv").head(20)
    assert f"First check row {suspects['row'][0]}, " in printed
    assert set(suspects["row"]) == set(range(9, 402, 20))  # The header is line 1.
    assert set(suspects["label"]) == {"'=cat", "dog"}
    assert pd.read_csv("r.csv")["row"].tolist() == list(range(3, 402))
    assert "would overwrite the input" in run("--suspects pets.csv").output
    assert "must end in .csv" in run("--by-row r.html").output
    assert "a file of its own" in run("--by-row r.csv --report r.csv").output


def test_quantities_that_were_swapped_between_rows_are_found(table, residuals_of, rng):
    truth, swapped = 10 * table["a"].to_numpy(), rng.random(1200) < 0.05
    y = np.where(swapped, rng.permutation(truth), truth) + rng.normal(size=1200)
    noise = label_noise(residuals_of(table, y, truth, others=[0, truth]))
    assert noise.stands_out
    assert noise.chances.sum() == pytest.approx(swapped.sum(), rel=0.35)
    assert swapped[noise.chances > 0.5].mean() > 0.9


@pytest.mark.slow
def test_a_page_names_suspect_rows_and_holds_none_of_their_values(rng, tmp_path):
    X = pd.DataFrame({"dose": rng.uniform(1e5, 9e5, 600).round()}, index=[f"name{at}x" for at in range(600)])
    y = (X["dose"] + rng.normal(0, 1e4, 600)).round().where(np.arange(600) % 20 > 0, rng.uniform(1e5, 9e5, 600).round())
    diagnosis = bv.diagnose(LinearRegression(), X, y, cv=3)
    diagnosis.save(tmp_path / "page.html")
    page = re.sub(r'(?<=\d),(?=\d)|\bd="[^"]*"', "", (tmp_path / "page.html").read_text())
    assert f"First check position {diagnosis.label_check.rows[0]}," in page
    values = {*X.index, *(f"{value:.0f}" for value in (*X["dose"], *y) if value % 100)}
    assert not values & set(re.findall(r"[\w.]+", page))


def test_a_target_that_is_hard_to_predict_gets_no_advice_to_check_its_labels(table, residuals_of, rng):
    """Its long tail stands out from the scatter, but the features cannot say that those values are wrong."""
    y = rng.normal(size=1200) * np.where(rng.random(1200) < 0.08, 15, 1)
    check = check_labels(residuals_of(table, y), Dataset(table, y, kept=np.ones(1200, bool)))
    assert check.likely > 40
    assert not check.advice(bv.Estimate(0.5, 0.4, 0.6))


def test_a_list_with_no_likely_label_is_told_and_drawn_as_such(no_references, line):
    check = LabelCheck((7, 3), "position", (0.4, 0.2), 300, bv.Estimate(0, 0, 0))
    diagnosis = replace(bv.diagnose(LinearRegression(), *line, budget=4), label_check=check)
    assert "none is clearly wrong, but some are worth a look. First check position 7 and 3." in str(diagnosis)
    assert len(diagnosis.plot("labels", Figure().add_subplot()).patches) == 1
