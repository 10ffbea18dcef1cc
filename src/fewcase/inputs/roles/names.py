"""What a column's name suggests. It is only ever a hint: the values must bear it out."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple


class Hint(NamedTuple):
    kind: str = ""
    """subject, group, site, place, id, date, follow-up, time, trait, measure, metadata or none."""
    noun: str = ""
    """The English word for one such group or site."""
    numbered: bool = False
    """Whether the name also says that it holds codes, as `family_id` does."""


def _nouns(kind: str, listing: str) -> dict[str, Hint]:
    """From entries such as "family/fam/familia", whose first word is the noun."""
    entries = [entry.split("/") for entry in listing.split()]
    return {word: Hint(kind, words[0]) for words in entries for word in words}


_NOUNS = {
    **_nouns(
        "subject",
        "subject/subjects/subj/sub/usubj/patient/participant/person/individual/volunteer/donor/"
        "animal/mouse/rat/speaker/user/proband/paciente/sujeto/sujet/respondent/mrn",
    ),
    **_nouns(
        "group",
        "family/fam/fid/familie/familia/famille/pedigree/kindred/sibship litter/dam "
        "pair/twin/twins/couple/dyad/match/matched/matching cage household mother cluster",
    ),
    **_nouns(
        "site",
        "site/sitio/standort centre/center/centro/zentrum hospital/klinik/krankenhaus/hopital "
        "clinic ward institution/institute/facility laboratory/lab country city/town "
        "scanner/manufacturer/vendor/tesla instrument/machine/device/sequencer platform "
        "operator/technician batch/lote/lot plate chip/sentrix flowcell lane run "
        "study/estudio/studie/dataset cohort",
    ),
    # As often a part of the body, or a kind of sample, as where a case comes from.
    **_nouns("place", "site/location/source/origin/region/unit/place batch/series/wave/slide"),
}
_NOUNS |= {word: Hint("site", word) for word in ("site", "batch")}

# These match names in lower case, with a space between words.
_NUMBER = "id|ids|no|nr|num|number|code|name|key|index|identifier"
_NUMBERED = re.compile(rf"^(?:(?:id|code) )?(.*?)(?: ?(?:{_NUMBER}|model|label))?$")
_NOT_A_SITE = re.compile(
    r"\b(of|in|at|per|to|from|prior|previous|n|days?|hours?|years?|tumou?r|primary|lesion|biopsy|"
    r"injection|infection|fracture|onset|body|anatomic\w*|metasta\w+|disease|cancer|surg\w+|pain|"
    r"wound|binding|tissue(?! source)|birth|implant\w*|assistive|formal|growth|longest|mean"
    r"|max|min|total)\b"
)
_PATTERNS = {
    "subject": r"(pt|pat|child|r|p|s|u|e|i|sample|specimen|case|record)? ?id|identifier|"
    r"nhs number|(full |sample )?name",
    "id": r"(sample|specimen|case|record|scan|row|serial|accession|obs|observation|file|biobank)"
    rf" ?({_NUMBER})?|(?![lr]v )(.* )?(id|uid|uuid|guid|barcode|no|nr|code)|id [a-z ]+|"
    r"(chart|lab|screening|registration|tube) number|"
    r"index|idx|number|num|key|unnamed 0|level 0|#|№",
    "follow-up": r"(?!.*\b(age|status|event|score|baseline)$)(.* )?("
    r"(follow ?up|fu|fup|surv|survival|os|dfs|pfs|rfs|efs|dss|dmfs|pfi|dfi|event|censor\w*|obs) ?"
    r"(time|days?|weeks?|months?|mos?|years?|yrs?|duration|length|period)|"
    r"(time|days|weeks|months|years|length|duration) (to|until|of) (last )?(event|death|relapse|"
    r"recurrence|progression|conversion|follow ?up|contact|censor\w*|observation)|"
    r"(days|weeks|months|years) (followed|survived|follow ?up)|person years)( .*)?|"
    r"((overall |\w+ free )?survival|follow ?up)( [dmy]| in \w+s)?",
    "time": r"[a-z]?time( ?\d)?|(time (in )?)?(days|weeks|months|years)|duration|"
    r"(fu|tte|ttp|os|dfs|pfs|rfs|efs)( [dmy])?",
    "date": r"(?!.*\b(age|from|between|to)\b)("
    r"(.* )?(date|dob|timestamp|datetime|datum|fecha)( .*)?|(.* )?("
    r"(recruit\w*|enrol\w*|inclusion|accrual|entry|collection|acquisition|injection|run|scan|"
    r"sample|processing|calendar) (order|sequence|seq|rank|number|day|week|month|year|quarter)|"
    r"(order|day|week|month|year) (of )?(recruit\w*|enrol\w*|inclusion|entry|collection)|"
    r"since (study|trial) start)|order)",
    "trait": r"(.* )?(class|label|group|(sub)?type|diagnosis|dx|histology|category|stage|grade|"
    r"tissue|drug|treatment|species|digit|occupation)( .*)?",
    "measure": r"(.* )?(age|weight|height|bmi|score|count|rank|rating|scale|total|level|dose|size|"
    r"birth|born|yob|mmse|moca|cdr)s?( .*)?",
}
_KINDS = re.compile(
    "|".join(f"({pattern})$(?P<k{i}>)" for i, pattern in enumerate(_PATTERNS.values()))
)
_STATUS = re.compile(
    r"(.* )?(status|events?|death|dead|died|deceased|alive|surviv\w+|vital|mortality|relapsed?|"
    r"recurr\w+|progress\w+|censor\w*|cens|convert\w+|outcome|os|dfs|pfs|rfs|fustat)( .*)?"
)
_DIGITS = re.compile(r"\d+")
_MAKERS = re.compile(r"(siemens|philips|ge|toshiba|canon|illumina|affymetrix)\b.*")


def spaced(name: str) -> str:
    """`ScanDate` and `scan_date` both become `scan date`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|^[#№]$", parted.lower()))


def hint_of(name: str) -> Hint:
    """What a column of this name is likely to hold."""
    return _hint(_DIGITS.sub("0", name))  # so that thousands of numbered names are one


@lru_cache(maxsize=2**16)
def _hint(name: str) -> Hint:
    if name.startswith("diagnostics_"):  # PyRadiomics lists its settings under this prefix
        return Hint("metadata")
    if name == "NO" or (name.endswith("NO") and not name.isupper()):  # nitric oxide
        return Hint()
    words = spaced(name)
    match = _KINDS.match(words)
    kind = list(_PATTERNS)[int(str(match.lastgroup)[1:])] if match else ""
    stem = words if words in _NOUNS else _NUMBERED.sub(r"\1", words)
    hint, numbered = _NOUNS.get(stem.rpartition(" ")[2]), stem != words
    if hint is None or kind == "date" or _NOT_A_SITE.search(stem):
        says_id = bool(kind) and f" {words}".endswith(" id")
        return Hint(kind, "subject" if kind == "subject" else "", says_id)
    if hint.kind == "subject" and " " in stem and not numbered:
        return Hint(kind)
    return hint._replace(numbered=numbered)


def hint_in(cells: Collection[str]) -> Hint:
    """What distinct cells such as `batch 2`, `sub-07` or `Siemens` all say of themselves."""
    texts = [spaced(cell) for cell in list(cells)[:50]]
    if all(map(_MAKERS.fullmatch, texts)):
        return _NOUNS["scanner"]
    words = [re.findall(r"[^\W\d]+", text) for text in texts]
    shared = set.intersection(*map(set, words)).intersection(_NOUNS)
    # The last is the finest, as in site2_sub07.
    hint = next((_NOUNS[word] for word in reversed(words[0]) if word in shared), Hint())
    return Hint() if hint.kind == "place" else hint


def names_status(names: Collection[str]) -> bool:
    """Whether a label's name, or one of its classes, speaks of an event such as death."""
    return any(_STATUS.fullmatch(spaced(name)) for name in names)
