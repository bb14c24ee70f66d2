"""A plan as a folder of plain files. docs/plans.md describes the format."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array
from biasvar.core.splits import Split
from biasvar.engine.executor import Folder
from biasvar.engine.fits import Fit
from biasvar.errors import InputError
from biasvar.tables.data_record import STRUCTURE, DataRecord, hash_of
from biasvar.tables.plan import Plan
from biasvar.tables.supplied_values import ROW

FORMAT = 1
PREDICTIONS = "predictions"
_INDEX = "plan.json"
_FOLDERS = ("train", "predict", PREDICTIONS)
_SETTINGS = ("seed", "budget", "cv", "own_splits", "stops_early", "shortened")


def write_plan(plan: Plan, folder: Folder) -> None:
    """Never writes over another plan, whose predictions would then seem to be this one's."""
    folder, data = Path(folder), plan.data
    if (folder / _INDEX).exists() and _index(folder)["key"] != _key(plan):
        raise InputError(f"The folder {str(folder)!r} holds another plan. Choose a new folder, or delete that one.")
    taken = [name for name in ("fits.csv", "rows.csv", *_FOLDERS) if (folder / name).exists()]
    if taken and not (folder / _INDEX).exists():
        raise InputError(
            f"The folder {str(folder)!r} already has {taken[0]!r}, which a plan would write. Choose another."
        )
    index = {
        "format": FORMAT,
        "kind": "plan",
        "key": _key(plan),
        "task": plan.task,
        "target": data.target,
        "classes": None if plan.classes is None else plan.classes.tolist(),
        "rows": len(data.kept),
        "cost": plan.cost,
        **{name: getattr(plan, name) for name in _SETTINGS},
        "target_hash": data.target_hash,
        "column_hashes": data.column_hashes,
    }
    structure = {role: values for role in STRUCTURE if (values := getattr(data, role)) is not None}
    try:
        for name in _FOLDERS:
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / _INDEX).write_text(json.dumps(index, indent=1, default=str) + "\n", encoding="utf-8")
        _write(folder / "rows.csv", {ROW: np.flatnonzero(data.kept) + 1, **structure})
        _write(folder / "fits.csv", [_summary(fit) for fit in plan.fits])
        for fit in plan:
            rows = fit.to_predict
            _write(folder / "train" / f"{fit.id}.csv", {ROW: fit.train + 1})
            parts = np.where(np.isin(rows, fit.test), "test", "train")
            _write(folder / "predict" / f"{fit.id}.csv", {ROW: rows + 1, "part": parts})
    except OSError as error:
        raise InputError(f"The plan cannot be written to {str(folder)!r}: {error.strerror}.") from None


def read_plan(folder: Folder) -> Plan:
    folder = Path(folder)
    index = _index(folder)
    try:
        plan = _parsed(folder, index)
    except (OSError, KeyError, IndexError, TypeError, ValueError) as error:
        raise _damaged(folder, f"{type(error).__name__}: {error}") from error
    if _key(plan) != index["key"]:
        raise _damaged(folder, "its rows or seeds have been changed")
    return plan


def _parsed(folder: Path, index: dict[str, Any]) -> Plan:
    used = pd.read_csv(folder / "rows.csv", converters={"weights": float})
    kept = np.zeros(index["rows"], dtype=bool)
    kept[used[ROW] - 1] = True
    position = np.r_[0, np.cumsum(kept) - 1]  # among the rows that are used, by the number in the files
    fits = []
    for entry in pd.read_csv(folder / "fits.csv").to_dict("records"):
        train = position[pd.read_csv(folder / "train" / f"{entry['fit']}.csv")[ROW]]
        predict = pd.read_csv(folder / "predict" / f"{entry['fit']}.csv")
        test, scored = (position[predict[ROW][predict["part"] == part]] for part in ("test", "train"))
        place = {"fold": entry["fold"] - 1, "pieces": entry["pieces"], "piece": entry["piece"] - 1}
        fits.append(Fit(Split(train, test), entry["seed"], scored=scored, **place))
    classes: Array | None = None if index["classes"] is None else np.array(index["classes"])
    structure = (used[role].to_numpy() if role in used else None for role in STRUCTURE)
    data = DataRecord(kept, index["target"], index["target_hash"], index["column_hashes"], classes, *structure)
    return Plan(tuple(fits), data, **{name: index[name] for name in _SETTINGS})


def _key(plan: Plan) -> str:
    """Of the fits and of the data."""
    hashes = "".join([plan.key, plan.data.target_hash, *plan.data.column_hashes.values()])
    return hash_of(np.frombuffer(hashes.encode(), np.uint8))


def _index(folder: Path) -> dict[str, Any]:
    try:
        index = json.loads((folder / _INDEX).read_bytes())
    except OSError:
        raise InputError(
            f"There is no plan in {str(folder)!r}. Make one with `biasvar plan`, or `Plan.save`."
        ) from None
    except ValueError as error:
        raise _damaged(folder, f"{_INDEX} is not JSON") from error
    if not isinstance(index, dict) or index.get("kind") != "plan":
        raise _damaged(folder, f"{_INDEX} is not a plan's")
    if index.get("format") != FORMAT:
        raise InputError(f"The plan in {str(folder)!r} has format {index.get('format')}, which needs a newer biasvar.")
    if "key" not in index:
        raise _damaged(folder, f"{_INDEX} has no key")
    return index


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"The plan in {str(folder)!r} is damaged ({cause}). The same data, options and seed make it again, in a new "
        "folder; then copy the predictions there."
    )


def _summary(fit: Fit) -> dict[str, Any]:
    place = {"fold": fit.fold + 1, "pieces": fit.pieces, "piece": fit.piece + 1}
    return {"fit": fit.id, "seed": fit.seed, **place, "train_rows": len(fit.train), "predict_rows": len(fit.to_predict)}


def _write(path: Path, columns: Any) -> None:
    pd.DataFrame(columns).to_csv(path, index=False)
