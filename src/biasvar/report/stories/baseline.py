"""What has changed since a baseline, in sentences."""

from typing import Any

from biasvar.core.baseline import SinceBaseline
from biasvar.core.reading import Reading
from biasvar.report.wording import capital, count, estimate, listing, number, span

_OUTCOMES = {"worse": "Worse, beyond chance", "better": "Better, beyond chance", "same": "No clear change"}
_TERMS = {"bias2_at_least": "bias that another model avoids", "variance": "variance"}


def baseline_sentences(since: SinceBaseline) -> tuple[str, ...]:
    others = dict(since.differences)
    outcomes = [
        f"The {name} was '{pair[0]}', and is now '{pair[1]}'."
        for name in ("verdict", "best")
        if (pair := others.pop(name, None))
    ]
    terms = {label: others.pop(name) for name, label in _TERMS.items() if name in others}
    moved = [f"{label} from {number(a)} to {number(b)}" for label, (a, b) in terms.items() if number(a) != number(b)]
    changed = [_difference(name, *pair) for name, pair in others.items()]
    lists = {
        "Parts of the error that moved": moved if since.change else [],
        "New findings": since.new_findings,
        "Findings that are gone": since.gone_findings,
        "Also changed": changed,
    }
    listed = [f"{title}: {listing(items, most=12)}." for title, items in lists.items() if items]
    return outcome_sentence(since), *outcomes, *listed


def outcome_sentence(since: SinceBaseline) -> str:
    if since.change is None:
        causes = [name for name in ("target", "task", "metric") if name in since.differences]
        cause = f"it has another {listing(causes)}" if causes else "a single split gives no interval"
        return f"The error cannot be compared with the baseline's: {cause}."
    reading, change = Reading.of(since.metric), since.change
    before, after = reading.show(since.before.value, since.after.value)
    if since.before == since.after:
        still = estimate(reading.estimate(since.after), reading.format(since.after.value), first=True)
        return f"No change: the {reading.name} is still {still}."
    went = f"the {reading.name} went from {before} to {after}"
    where = f"the {'cross-validated ' * since.paired}{'squared ' * reading.is_root}error"
    interval = f"90% interval {span(change.low, change.high, _signed)}"
    return f"{_OUTCOMES[since.outcome]}: {went}. {capital(where)} changed by {_signed(change.value)} ({interval})."


def _signed(share: float) -> str:
    return f"{share:+z,.0%}" if abs(share) < 1000 else f"{number(share)} times"


def _difference(name: str, before: Any, after: Any) -> str:
    if name == "data_hash":
        return "the data"
    return f"{name} from {count(before)} to {count(after)}" if name == "rows" else f"{name} from {before} to {after}"
