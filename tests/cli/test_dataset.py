import pandas as pd
import pytest
from click.testing import CliRunner

import biasvar as bv
from biasvar.cli.bundled import dataset
from biasvar.cli.commands import cli


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *names: CliRunner().invoke(cli, ["dataset", *names])


def test_the_file_holds_the_bundled_table_and_may_be_written_again(run):
    assert [run("penguins").exit_code for _ in range(2)] == [0, 0]
    pd.testing.assert_frame_equal(bv.read_table("penguins.csv"), bv.datasets.table("penguins"))


def test_a_users_own_file_of_that_name_is_never_replaced(run, tmp_path):
    (mine := tmp_path / "houses.csv").write_text("price\n1\n")
    outcome = run("houses")
    assert (outcome.exit_code, mine.read_text()) == (2, "price\n1\n")
    assert "houses.csv already exists" in outcome.stderr


def test_an_unknown_name_writes_nothing(run, tmp_path):
    outcome = run("spam", "house")
    assert (outcome.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "Did you mean 'houses'?" in outcome.stderr


def test_the_help_names_every_table():
    assert all(name in dataset.help for name in bv.datasets.SOURCES)
