"""`help()` is enough for every public name."""

import doctest
import inspect
import re

import pytest

import biasvar as bv
from biasvar.core.result import Result
from biasvar.estimators.names import MODEL_NAMES

PUBLIC = {name: getattr(bv, name) for name in bv.__all__ if callable(getattr(bv, name))}
PUBLIC |= {"datasets.load": bv.datasets.load, "datasets.table": bv.datasets.table}
PUBLIC |= {"Loss.from_generator": bv.Loss.from_generator}
CALLS = [name for name, public in PUBLIC.items() if not inspect.isclass(public)]
CLASSES = [name for name, public in PUBLIC.items() if inspect.isclass(public) and not issubclass(public, Exception)]
RESULTS = [name for name in CLASSES if issubclass(PUBLIC[name], Result)]


def entries(public, heading):
    """The names in one section of a docstring."""
    section = re.search(rf"^{heading}\n-+\n((?:.+\n?)+)", inspect.getdoc(public), re.MULTILINE)
    lines = section[1].splitlines() if section else []
    return {name.strip("* ") for line in lines if not line.startswith(" ") for name in line.split(":")[0].split(",")}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_lists_exactly_its_parameters_and_says_what_it_returns(name):
    assert entries(PUBLIC[name], "Parameters") == set(inspect.signature(PUBLIC[name]).parameters)
    assert entries(PUBLIC[name], "Returns")


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_lists_its_parameters_or_attributes_and_has_them_all(name):
    public = PUBLIC[name]
    parameters, attributes = entries(public, "Parameters"), entries(public, "Attributes")
    assert parameters or attributes
    if parameters:
        signature = inspect.signature(public).parameters.values()
        assert {each.name for each in signature if each.kind != each.KEYWORD_ONLY} <= parameters
        assert parameters <= {each.name for each in signature}
    else:
        assert attributes <= {*dir(public), *public.__dataclass_fields__}


@pytest.mark.parametrize("name", RESULTS)
def test_all_that_a_result_exports_is_explained(name):
    result = PUBLIC[name]
    properties = {key for key, member in inspect.getmembers(result) if isinstance(member, property) and member.__doc__}
    assert {*result.exported, *result.headline, "findings", "provenance"} <= entries(result, "Attributes") | properties


def test_every_built_in_model_is_named():
    assert [name for name in MODEL_NAMES if f'"{name}"' not in bv.model.__doc__] == []


def examples_of(name):
    return doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, 0)


@pytest.mark.parametrize("name", PUBLIC)
def test_there_is_an_example_that_shows_a_result_and_is_not_skipped(name):
    examples = examples_of(name).examples
    assert any(example.want for example in examples)
    assert not any(example.options.get(doctest.SKIP) for example in examples)


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs_as_typed(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.DocTestRunner(verbose=False).run(examples_of(name)).failed == 0
