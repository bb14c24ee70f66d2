import csv
import json
import os
from dataclasses import replace

import pandas as pd
import pytest

import biasvar as bv
from biasvar import report


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_a_picture_is_of_its_suffix_and_the_same_every_time(example, tmp_path, suffix, start):
    first, second = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    for path in (first, second):
        example("sine").save(path, kind="fits", value=9)
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()


def test_json_and_csv_hold_the_results_own_numbers(example, name, tmp_path):
    result = example(name)
    result.save(tmp_path / "r.json")
    result.save(tmp_path / "r.csv")
    assert json.loads((tmp_path / "r.json").read_text(), parse_constant=pytest.fail) == result.to_dict()
    numbers = result.to_frame().select_dtypes("number")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "r.csv")[numbers.columns], numbers, check_dtype=False)


def test_csv_formulas_stay_text_and_negative_numbers_stay_numbers(example, tmp_path):
    values = ["=1+1", " @SUM(A1)", "-2+3", -2.5, None, "価格"]
    replace(example("odd"), values=values).save(tmp_path / "r.csv")
    with open(tmp_path / "r.csv", encoding="utf-8-sig", newline="") as file:
        cells = [row["value"] for row in csv.DictReader(file)]
    assert cells == ["'=1+1", "' @SUM(A1)", "'-2+3", "-2.5", "None", "価格"]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("r.docx", "End the name in one of .html"),
        ("r", "End the name"),
        ("absent/r.html", "no folder"),
        ("folder.html", "it is a folder"),
        ("locked.csv", "read-only"),
        ("locked.csv/r.csv", "no folder"),
        ("x" * 300 + ".csv", "too long"),
        ("nul\0.csv", "null character"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_path_that_cannot_be_written_is_refused(tmp_path, path, message):
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "locked.csv").touch(0o444)
    with pytest.raises(bv.InputError, match=message):
        report.check_destination(tmp_path / path)


def test_checking_a_path_leaves_nothing_behind(tmp_path):
    report.check_destination(tmp_path / "r.html", inputs=["-", tmp_path / "gone.csv"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_input_is_never_overwritten(example, tmp_path, link):
    source = tmp_path / "data.csv"
    source.write_text("precious")
    path = tmp_path / "other.csv" if link else source
    if link:
        link(source, path)
    result = replace(example("sine"), provenance=replace(example("sine").provenance, inputs=(str(source),)))
    with pytest.raises(bv.InputError, match="overwrite the input"):
        result.save(path)
    assert source.read_text() == "precious"


def test_a_failed_save_leaves_the_old_file_whole(example, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "r.json"
    path.write_text("old")
    with pytest.raises(bv.InputError, match="is for a picture"):
        example("sine").save(path, kind="fits")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(bv.InputError, match="no space left"):
        example("sine").save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("r.json", "old")]


def test_saving_over_a_file_keeps_its_permissions_and_links(example, tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    example("sine").save(link)
    assert link.is_symlink()
    assert json.loads(real.read_text())["best"] == 3
    assert real.stat().st_mode & 0o777 == 0o600
