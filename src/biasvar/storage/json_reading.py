"""A result from its JSON.

A key with a field's name becomes that field, by the field's type. `json_fields` works out the other fields.
"""

import math
import typing
from typing import Any

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.result import FORMAT, Result
from biasvar.core.stored import NotStored
from biasvar.errors import InputError
from biasvar.storage.json_fields import CORRECTIONS, FIELDS, array_of
from biasvar.storage.registry import NAMES, RESULTS, alternatives, field_types, instance
from biasvar.tables.advice import Advice
from biasvar.tables.fixes import FIX


def result_from_json(content: Any) -> Any:
    """A list or dict of results, such as a demo prints, gives the same. Anything else gives None."""
    if isinstance(content, list):
        return list(map(result_from_json, content))
    if not isinstance(content, dict):
        return None
    if not {"format", "kind"} <= content.keys():
        return {name: result_from_json(entry) for name, entry in content.items()}
    if content["kind"] in ("demo", "inspection"):
        return result_from_json(content.get("results"))
    if content["format"] != FORMAT or content["kind"] not in RESULTS:
        raise InputError("It was written by a newer release of biasvar. Upgrade biasvar to open it.")
    return _result(content)


def _result(content: dict[str, Any]) -> Result:
    kind, name = RESULTS[content["kind"]], content["kind"]
    result = _object(kind, content, FIELDS[name](content) if name in FIELDS else {})
    absent = [key for key in ("provenance", *kind.exported) if isinstance(vars(result).get(key), NotStored)]
    if absent:
        raise InputError(f"Its {name} lacks the key {absent[0]!r}.")
    return CORRECTIONS[name](result, content) if name in CORRECTIONS else result


def _object(kind: type, content: dict[str, Any], known: dict[str, Any]) -> Any:
    types = {name: annotation for name, annotation in field_types(kind).items() if name not in known}
    values = {name: _typed(content[name], annotation) for name, annotation in types.items() if name in content}
    return instance(NAMES[kind], values | known)


def _typed(value: Any, annotation: Any) -> Any:
    options = alternatives(annotation)
    if value is None:
        return math.nan if options == (float,) else None
    annotation = next(option for option in options if option is not type(None))
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation == Array:
        return array_of(value)
    if annotation is pd.DataFrame:
        return pd.DataFrame(value).fillna(np.nan)
    if annotation in RESULTS.values():
        return _result(value)
    if annotation in NAMES:
        lacks_model = annotation is Advice and value["kind"] not in ("more_rows", "check_labels", FIX)
        return _object(annotation, value, {"pickled": NotStored("the advised model")} if lacks_model else {})
    if origin is dict:
        return {key: _typed(entry, inner[1]) for key, entry in value.items()}
    if origin in (tuple, list):
        each = [inner[0]] * len(value) if origin is list or inner[-1] is Ellipsis else inner
        return origin(_typed(entry, kind) for entry, kind in zip(value, each, strict=True))
    return value
