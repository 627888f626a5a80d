"""Translates Python's arguments in a message into the command line's flags."""

import re

# The library writes an argument as `name=`, or with a value as `name=value`. In a
# page, the quotes around a word are escaped.
_ARGUMENT = re.compile(r"`([a-z_]+)=(True|None|'[^'`]*'|&#39;[a-z-]+&#39;)?`")
_RENAMED = {
    "groups": "group",
    "cohorts": "cohort",
    "signatures": "signature",
    "covariates": "covariate",
}
_ALIKE = {
    *("adapt", "classes", "decimal", "dialect", "encoding", "event", "event_value"),
    *("feature_column", "group", "horizon", "id_column", "ignore", "label"),
    *("max_features", "min_coverage", "missing", "normalize", "order", "orientation"),
    *("outcome", "overrule", "part", "positive", "reference", "rename", "result"),
    *("samples", "shares", "sheet_encoding", "signature_size", "time"),
    *("sheet_decimal", "start", "gene_sets", "censored_value"),
    *("event_name", "time_unit", "matched"),
}


def as_flags(message: str) -> str:
    """Respell the arguments that have a flag, and leave all other text alone."""
    return _ARGUMENT.sub(_flag, message)


def _flag(match: re.Match[str]) -> str:
    name, value = match.groups()
    if name not in _ALIKE and name not in _RENAMED:
        return match[0]
    flag = "--" + _RENAMED.get(name, name).replace("_", "-")
    if value in (None, "True"):
        return flag
    if value == "None":
        return f"{flag} none"
    value = value.replace("&#39;", "'")
    return f"{flag} {value[1:-1] if value[1:2].isalpha() else value}"
