"""What MNE does not tell about an EDF or BDF file: pauses, odd units, and events past the end."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewcase.core.arrays import Floats
from fewcase.inputs.eeg.marks import Mark
from fewcase.inputs.tables.formats.text import encoding_of

_ANNOTATION = re.compile(rb"([+-]\d+\.?\d*)(?:\x15(\d+\.?\d*))?\x14([^\x00]*)\x00")
_FIELDS = ((0, 16), (96, 8), (112, 8), (216, 8))  # offset and width, in bytes for each signal
_MNE_CONVERTS = ("uV", "µV", "\x83\xcaV", "mV")
_MICROVOLTS = {"v": 1e6, "mv": 1e3, "nv": 1e-3}


@dataclass(frozen=True)
class Header:
    """Of the signals that are not annotations, in the file's order."""

    rates: Sequence[float]
    microvolts: Sequence[float]
    """What one unit of MNE's values is worth."""
    marks: Sequence[Mark]


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        fixed = file.read(256)
        n = int(_text(fixed[252:]))
        fields = file.read(256 * n)
        labels, units, highest, samples = (
            [_text(fields[at * n + j * w : at * n + (j + 1) * w]) for j in range(n)]
            for at, w in _FIELDS
        )
        is_note = [label.endswith("DF Annotations") for label in labels]
        edges = np.cumsum([0, *map(int, samples)]) * (3 if path.suffix.lower() == ".bdf" else 2)
        notes = [(int(edges[j]), int(edges[j + 1] - edges[j])) for j in range(n) if is_note[j]]
        records = []
        for start in range(file.tell(), path.stat().st_size - edges[-1] + 1, edges[-1]):
            for offset, length in notes:
                file.seek(start + offset)
                records.append(file.read(length) + b"\x00")
    seconds = float(_text(fixed[244:252])) or 1.0
    signals = [j for j in range(n) if not is_note[j]]
    return Header(
        [int(samples[j]) / seconds for j in signals],
        [_microvolts(units[j], float(highest[j].replace(",", "."))) for j in signals],
        _marks(records, len(notes), seconds, paused=fixed[195:197] == b"+D") if records else [],
    )


def _text(field: bytes) -> str:
    return field.decode("latin-1").partition("\x00")[0].strip()


def _microvolts(unit: str, highest: float) -> float:
    """MNE takes a unit that it does not know, such as "uv" or none, for volts."""
    if unit in _MNE_CONVERTS:
        return 1e6
    return _MICROVOLTS.get(unit.lower(), 1.0 if abs(highest) > 1 else 1e6)


def _marks(records: Sequence[bytes], per_record: int, seconds: float, paused: bool) -> list[Mark]:
    """The annotations, moved from clock time to their place among the stored samples."""
    stored = np.arange(len(records) // per_record) * seconds
    stamps = [_ANNOTATION.match(record) for record in records[::per_record]]
    clock = stored + (float(stamps[0][1]) if stamps[0] and not stamps[0][3].strip(b"\x14") else 0)
    if paused:
        clock = np.array([float(s[1]) if s else t for s, t in zip(stamps, clock, strict=True)])
    resumed = np.flatnonzero(np.diff(clock) > seconds + 1e-3) + 1
    marks = [Mark("boundary", float(stored[k]), 0.0) for k in resumed]
    annotations = _ANNOTATION.findall(b"".join(records))
    # The format asks for UTF-8, but many clinical systems write Latin-1.
    encoding = encoding_of(b" ".join({texts.replace(b"\x14", b" ") for *_, texts in annotations}))
    for onset, duration, texts in annotations:
        for text in filter(None, texts.split(b"\x14")):
            times = float(onset) + np.array([0, float(duration or 0)])
            start, stop = _stored_times(times, clock, seconds).tolist()
            name = text.decode(encoding, "replace").partition("@@")[0]
            marks.append(Mark(name, start, stop - start))
    return marks


def _stored_times(times: Floats, clock: Floats, seconds: float) -> Floats:
    record = np.maximum(np.searchsorted(clock, times, side="right") - 1, 0)
    longest = np.where(record < len(clock) - 1, seconds, np.inf)
    return np.asarray(record * seconds + np.minimum(times - clock[record], longest))
