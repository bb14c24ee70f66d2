"""What a column's name suggests about its role."""

import re

_ID_WORDS = {"id", "uuid", "guid", "key", "idx", "row", "rownames", "rowid", "serial", "pid"}
_LEADING_ID_WORDS = {"id", "uuid", "guid", "unnamed"}
_NUMBER_WORDS = {"number", "num", "no", "nr", "code"}
TIME_WORDS = {
    *("time", "t", "date", "datetime", "timestamp", "day", "days", "week", "month", "quarter", "year", "period"),
    *("step", "epoch", "hour", "hours", "minute", "minutes", "second", "seconds", "instant", "tick"),
}
MEASURE_WORDS = {
    *("dose", "dosage", "age", "depth", "distance", "size", "length", "level", "temperature", "amount", "weight"),
    *("height", "concentration", "count", "price", "x", "mg", "total"),
}
SUBJECT_WORDS = {
    *("id", "subject", "patient", "participant", "person", "user", "customer", "client", "student", "animal"),
    *("speaker", "household", "school", "site", "store", "device", "machine", "session", "batch", "group"),
}


def words_of(name: str) -> list[str]:
    """The words of a name in snake case, camel case or plain text."""
    return re.findall(r"[a-z]+\d*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_identifier_name(name: str) -> bool:
    """The last word says what a column is: `account_key` is a key, and `key_account_sales` is sales."""
    words = words_of(name)
    if len(words) > 1 and words[-1] in _NUMBER_WORDS:
        words = words[:-1]
    if not words or set(words) & (TIME_WORDS | MEASURE_WORDS):
        return False
    return words == ["index"] or words[-1] in _ID_WORDS or words[0] in _LEADING_ID_WORDS
