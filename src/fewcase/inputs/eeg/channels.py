"""Telling EEG channels from others, matching them by name, and placing them on the head."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec

import numpy as np

from fewcase.core.arrays import Floats

_SITE = re.compile(
    r"(fp|afp|aff?|f|f[fc]?c|f[ft]?t|c|t|c?cp|t?tp|[ct]pp|p|p?po|poo|o|oi|i|n|cb)(z|10|[1-9])(h?)",
    re.IGNORECASE,
)
_EAR = re.compile(r"[am][12]", re.IGNORECASE)
_PREFIX = re.compile(r"^eeg[\s_:.-]*(?=[a-z])|^eeg[\s_:.-]+", re.IGNORECASE)
_REFERENCE = re.compile(
    r"(?<=\w)[\s:/_-]+\(?(ref\d?|le|ar|avg?|ave|car|cms|gnd|[am][12]|a1\+?a2|m1\+?m2)\)?$",
    re.IGNORECASE,
)
_OTHER_SIGNAL = re.compile(
    r"e[ckomx]g|trig|status|marker|event|annot|resp|spo2|sao2|pleth?|pulse|photic|flow|therm|temp"
    r"|snore|chin|thor|abd|chest|gyro|accel|counter|battery|quality|time|sample|burst|suppr|mic"
    r"|(?<![a-z])(sti|stim|trg|loc|roc|[hv]eo[lrug]?|io|[sil]o[12]|gsr|eda|erg|ppg|bvp|acc|aux"
    r"|misc|dc|hr|ibi|leg|pos|position|light|sound|cq|ref|gnd|cms|drl)(?![a-z])",
    re.IGNORECASE,
)
_NEWER_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}


@lru_cache(maxsize=4096)
def plain_name(label: str, keep_reference: bool = False) -> str:
    """ "EEG FP1-REF" and "Fp1." become "Fp1". A bipolar pair keeps both its sites."""
    name = _PREFIX.sub("", label.strip()).strip(" ._")
    if not keep_reference:
        name = _REFERENCE.sub("", name)
    parts = [part.strip(" .") for part in name.split("-")]
    if len(parts) > 1 and _SITE.fullmatch(parts[-2]) and parts[-1] in ("0", "1"):
        parts.pop()  # MNE numbers a name that occurs twice
    return "-".join(map(_usual_case, parts)) or label


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """What two plain names of one electrode share."""
    parts = re.sub(r"[\s_]", "", name).casefold().split("-")
    return "-".join(_NEWER_NAMES.get(part, part) for part in parts)


@lru_cache(maxsize=64)
def plain_names(labels: tuple[str, ...]) -> list[str]:
    """The names of one recording's channels. References stay where only they tell two apart."""
    names = [plain_name(label) for label in labels]
    seconds = [name.partition("-")[2] for name in names if _on_scalp(name)]
    if len(seconds) > 2 and len(set(seconds)) == 1:
        names = [name.removesuffix(f"-{seconds[0]}") for name in names]
    repeats = Counter(map(key, names))
    return [
        plain_name(label, True) if repeats[key(name)] > 1 or _EAR.fullmatch(name) else name
        for label, name in zip(labels, names, strict=True)
    ]


@lru_cache(maxsize=64)
def eeg_channels(labels: tuple[str, ...], typed_eeg: tuple[bool, ...]) -> list[int]:
    """Which channels are EEG. Most formats call every channel so, and the names must decide."""
    names = plain_names(labels)
    possible = [
        j
        for j, (label, name) in enumerate(zip(labels, names, strict=True))
        if typed_eeg[j]
        and not _OTHER_SIGNAL.search(name)
        and not re.fullmatch(r"e[12][\s:-]+[am][12]", label, re.IGNORECASE)
    ]
    sites = [j for j in possible if _on_scalp(names[j])]
    declared = [j for j in possible if labels[j].lower().startswith("eeg")]
    # Caps that number their electrodes (A1 to D32, E1 to E256) have a few such names by accident.
    if sites and 2 * len(sites) >= len(possible):
        return sites
    return sorted({*declared, *sites}) if declared else possible


def _on_scalp(name: str) -> bool:
    return bool(_SITE.fullmatch(name.partition("-")[0]))


def _usual_case(part: str) -> str:
    if site := _SITE.fullmatch(part):
        return site[1].upper().replace("FP", "Fp") + (site[2] + site[3]).lower()
    return part.upper() if _EAR.fullmatch(part) else part


def scalp_positions(channels: Sequence[str], own: Floats) -> Floats:
    """Shape (channels, 2), nose up, with the ears at a radius of 1; NaN where unknown.

    Standard names are placed by the 10-05 system, and others by the recording's `own` positions.
    """
    standard = np.array([_standard().get(key(name), np.full(3, np.nan)) for name in channels])
    known = np.linalg.norm(own, axis=1) > 0
    points = standard
    if known.sum() > np.isfinite(standard[:, 0]).sum():
        points = np.where(known[:, None], own - _centre(own[known]), np.nan)
    elif 2 * np.isfinite(standard[:, 0]).sum() < len(channels):
        points = np.full_like(own, np.nan)  # a numbered cap's "C3" is not the 10-20 system's
    x, y, z = points.T
    radius, angle = np.arctan2(np.hypot(x, y), z) / (np.pi / 2), np.arctan2(y, x)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _centre(points: Floats) -> Floats:
    """Of the sphere that fits best."""
    terms = np.column_stack([2 * points, np.ones(len(points))])
    return np.asarray(np.linalg.lstsq(terms, (points**2).sum(axis=1))[0][:3])


@cache
def _standard() -> dict[str, Floats]:
    if find_spec("mne") is None:  # arrays can be studied without it
        return {}
    from mne.channels import get_builtin_montages, make_standard_montage

    name = next(n for n in ("spherical_1005", "standard_1005") if n in get_builtin_montages())
    places = make_standard_montage(name).get_positions()["ch_pos"]
    centre = _centre(np.array(list(places.values())))
    return {key(label): place - centre for label, place in places.items()}
