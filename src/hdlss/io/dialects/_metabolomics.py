"""Programs and archives of metabolomics."""

from hdlss.io.dialects._dialect import (
    INTENSITIES,
    Block,
    Dialect,
)

DIALECTS = [
    Dialect(
        "MZmine",
        ("row.(id|m.z)", ".+.peak.(area|height)"),
        ids=("row.id",),
        joint_id="row.(m.z|retention.time)",
        blocks={
            "area": Block("(.+).peak.area", INTENSITIES),
            "height": Block("(.+).peak.height", INTENSITIES),
        },
    ),
    Dialect(
        "MZmine",
        ("id", "datafile:.+:(area|height)"),
        ids=("id",),
        blocks={
            "area": Block("datafile:(.+):area", INTENSITIES),
            "height": Block("datafile:(.+):height", INTENSITIES),
        },
    ),
    Dialect(
        "MetaboLights",
        ("database_identifier", "metabolite_identification"),
        ids=("database_identifier", "metabolite_identification"),
        joint_id="metabolite_identification|mass_to_charge|retention_time|chemical_shift",
        annotation="database(_identifier|_version)?|chemical_(formula|shift)|smiles|inchi"
        "|metabolite_identification|mass_to_charge|fragmentation|modifications|charge"
        "|retention_time|multiplicity|taxid|species|reliability|uri"
        "|search_engine(_score)?|smallmolecule_abundance.*",
    ),
    # Its table with samples in rows is a plain one.
    Dialect(
        "MetaboAnalyst",
        ("samples?|name",),
        near="label",
        ids=("samples?|name",),
        annotation_rows="label",
    ),
]
