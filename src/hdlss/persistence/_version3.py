"""Rewrites a version 3 document as version 4.

It works on the JSON alone, and names no class of the code. Version 3 did not record the
markers' marginal effects, the training table's digest, or a user's list of features.
It took a sample's shift in level for no more than its distance from the usual levels.
Its regression had no log scale, and no sparse member. Its survival model knew no
competing events, and no names. Its block structures sought edges in groups of 100.
"""

from typing import Any

_ABSENT = {"marginals": None, "table_digest": None, "listed_": None, "matched_": False}


def upgrade(model: dict[str, Any]) -> dict[str, Any]:
    ((tag, content),) = model.items()
    _add_group_size(model)
    if tag == "Modules":
        content["fitted"]["unlabelled"] = content["fitted"].pop("_unlabelled")
        return model
    fitted = content["fitted"] | _ABSENT
    if fitted["expectation"]:
        fitted["expectation"]["expectation"]["shift_factor"] = 1.0
    parameters = content["parameters"]
    if tag == "HDLSSRegressor":
        parameters = parameters | {"log_scale": False, "sparse": False}
        fitted["link"]["rising_line"]["smearing"] = None
        if fitted["covariates_alone"]:
            alone = fitted["covariates_alone"]["covariates_alone"]
            alone["link"]["rising_line"]["smearing"] = None
    if tag == "HDLSSSurvival":
        parameters = parameters | {"event_name": None, "time_unit": None}
        fitted |= {"competing": None, "event_name_": None, "time_unit_": None}
    return {tag: {"parameters": parameters, "fitted": fitted}}


def _add_group_size(node: Any) -> None:
    """A block structure may be a parameter, a fitted attribute, or the model itself."""
    if isinstance(node, dict):
        if "BlockStructure" in node:
            node["BlockStructure"]["parameters"]["group_size"] = 100
        for child in node.values():
            _add_group_size(child)
