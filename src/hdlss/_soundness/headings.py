"""What a column's heading says that it holds."""

from collections.abc import Hashable

from hdlss._utils.text import words_of

# A heading names the processing if it has one of these words, or else consists of the
# next two kinds. So "seq_run" and "scan_date" do, and "relapse_date" does not.
_SURE = {"batch", "batches", "flowcell", "sentrix", "sequencer", "scanner"}
_PROCESSING = {
    *("plate", "run", "lab", "laboratory", "instrument", "machine", "platform", "lane"),
    *("chip", "slide", "array", "kit", "lot", "pool", "plex", "operator", "technician"),
    *("centre", "center", "facility", "date", "sequencing", "processing", "extraction"),
    *("acquisition", "injection", "hybridization", "hybridisation", "scan", "flow"),
    *("prep", "preparation", "sequenced", "processed", "scanned"),
    *("rundate", "scandate"),
}
_QUALIFIERS = {
    *("id", "no", "nr", "num", "number", "name", "code", "barcode", "of", "the", "by"),
    *("on", "sample", "seq", "rna", "dna", "ms", "lc", "library", "cell", "day"),
    *("order", "site", "model", "analysis", "assay", "experiment", "measurement"),
    *("collection", "tmt", "pcr", "year", "month", "week", "reagent", "serial"),
    *("characteristics", "ch"),
}
# Only as a whole heading: "study_id" may be the patient, and "study_group" the class.
_STUDIES = ({"study"}, {"study", "name"}, {"dataset"}, {"data", "set"})
# Where the subjects were seen, as in "study_site" or "clinical centre". A
# "clinical_site" may be an organ, and an "enrolment_date" is no processing.
_OF_A_STUDY = {
    *("study", "trial", "recruitment", "recruiting", "participating", "enrolling"),
    *("enrolment", "enrollment"),
}
_OF_A_CENTRE = _OF_A_STUDY | {"clinical", "medical", "treating", "treatment", "imaging"}
_SUBJECTS = {
    "patient",
    "subject",
    "donor",
    "individual",
    "participant",
    "animal",
    "mouse",
}
_SOURCES = {
    *("study", "dataset", "cohort", "trial", "series", "source", "centre", "center"),
    *("site", "hospital", "clinic", "institution", "country", "lab", "laboratory"),
}
_OF_NAMES = {"id", "no", "nr", "num", "number", "name", "code"}


def names_processing(heading: Hashable) -> bool:
    words = set(words_of(heading))
    is_plain = words <= _PROCESSING | _QUALIFIERS
    is_processing = words & _SURE or (is_plain and words & _PROCESSING)
    return bool(is_processing or words in _STUDIES or _names_a_centre(words))


def _names_a_centre(words: set[str]) -> bool:
    words = words - _OF_NAMES
    if "site" in words:
        return len(words) > 1 and words - {"site"} <= _OF_A_STUDY
    places = {"centre", "center", "lab", "laboratory"}
    return bool(words & places) and words - places <= _OF_A_CENTRE


def names_sources(heading: Hashable) -> bool:
    """Whether it names who recorded the outcomes, and so chose their unit."""
    words = set(words_of(heading))
    is_source = words & _SOURCES and words <= _SOURCES | _OF_NAMES | {"data"}
    return bool(is_source or _names_a_centre(words))


def names_subjects(heading: Hashable) -> bool:
    words = set(words_of(heading))
    return bool(words & _SUBJECTS and words <= _SUBJECTS | _OF_NAMES)
