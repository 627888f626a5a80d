"""Pairs a file's sample IDs with a sheet's, where programs have respelt them."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hdlss._utils.text import label_key, name_key
from hdlss.io._names import MISSING

_EXTENSION = re.compile(
    r"(\.(gz|bz2|xz|rcc|bracken|k2?report2?|report|txt|tsv|csv|tab|sf|counts?|htseq|results|[bs]am|cram|f(ast)?q|mz(x)?ml|raw"
    r"|wiff|dia|d|cdf|cel|idat|nrrd|nii))+$",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_MOST_TOKENS = 30

Tokens = tuple[str, ...]


@dataclass
class Pairing:
    """For each sample's place, its ID; and how those that differ were matched."""

    ids: dict[int, str] = field(default_factory=dict)
    how: dict[str, list[int]] = field(default_factory=dict)
    n_exact: int = 0
    ambiguous: list[str] = field(default_factory=list)


def file_stem(name: str) -> str:
    return _EXTENSION.sub("", re.split(r"[\\/]", name.strip().rstrip("/\\"))[-1])


def _mangled(name: str) -> str:
    """What R's check.names leaves of it, without the X that R puts in front."""
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"[\W_]", ".", label_key(name)))


def _unpadded(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", _mangled(name))


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "R's changes to names": _mangled,
    "leading zeros": _unpadded,
    "a path or a file's ending": lambda name: _unpadded(file_stem(name)),
}


def pair_ids(
    samples: Sequence[str], ids: Sequence[str], *, loosely: bool, by_part: bool = True
) -> Pairing:
    """Any match that is not exact must be one to one.

    ``loosely`` allows other spellings and, with ``by_part``, a name within another.
    """
    known = {name_key(name): name for name in ids if name_key(name) not in MISSING}
    pairing = Pairing(
        {at: known[k] for at, k in enumerate(map(name_key, samples)) if k in known}
    )
    pairing.n_exact = len(pairing.ids)
    if not loosely or pairing.n_exact in (len(samples), len(known)):
        return pairing
    for how, spelt in _SPELLINGS.items():
        ours = _distinct(samples, spelt)
        theirs = _distinct(list(known.values()), spelt)
        names = list(known.values())
        taken = set(pairing.ids.values())
        for key in ours.keys() & theirs.keys():
            if ours[key] not in pairing.ids and names[theirs[key]] not in taken:
                pairing.ids[ours[key]] = names[theirs[key]]
                pairing.how.setdefault(how, []).append(ours[key])
    if by_part and not pairing.ids:
        names = list(known.values())
        found, doubtful = _contained(samples, names)
        if not (found or doubtful):
            reverse, doubtful = _contained(names, samples)
            found = {sample: at for at, sample in reverse.items()}
        pairing.ambiguous = doubtful
        if len(found) >= max(min(len(samples), len(names)) / 2, min(len(samples), 2)):
            pairing.ids = {at: names[other] for at, other in found.items()}
            pairing.how["a shared prefix or suffix, or a barcode's leading part"] = (
                list(found)
            )
    return pairing


def _distinct(names: Sequence[str], spelt: Callable[[str], str]) -> dict[str, int]:
    keys = list(map(spelt, names))
    counts = Counter(keys)
    return {key: at for at, key in enumerate(keys) if key and counts[key] == 1}


def _tokens(name: str) -> Tokens:
    found = _TOKEN.findall(name_key(name))[-_MOST_TOKENS:]
    return tuple(
        token.lstrip("0") or "0" if token.isdecimal() else token for token in found
    )


def _contained(
    long: Sequence[str], short: Sequence[str]
) -> tuple[dict[int, int], list[str]]:
    """The short name inside each long one, after one prefix or before one suffix.

    Also the short names that fit several long ones.
    """
    stems = list(map(file_stem, short))
    keys = list(map(_tokens, stems if len(set(stems)) == len(set(short)) else short))
    counts = Counter(keys)
    wanted = {key: at for at, key in enumerate(keys) if key and counts[key] == 1}
    lengths = {len(key) for key in wanted}
    frames: dict[tuple[bool, Tokens], set[tuple[int, int]]] = defaultdict(set)
    for at, tokens in enumerate(map(_tokens, long)):
        for start, length in itertools.product(range(len(tokens)), lengths):
            end = start + length
            if (
                end <= len(tokens)
                and (other := wanted.get(tokens[start:end])) is not None
            ):
                frames[True, tokens[:start]].add((at, other))
                frames[False, tokens[end:]].add((at, other))
    if not frames:
        return {}, []
    # Frames that explain about as many names must agree.
    reach = {
        frame: len({other for _, other in pairs}) for frame, pairs in frames.items()
    }
    least = 0.8 * max(reach.values())
    pairs = set().union(*(frames[frame] for frame in frames if reach[frame] >= least))
    ours, theirs = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    found = {at: other for at, other in pairs if ours[at] == theirs[other] == 1}
    return found, [short[other] for other in sorted(theirs.keys() - found.values())]
