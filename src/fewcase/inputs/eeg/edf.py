"""What MNE does not tell about an EDF or BDF file: pauses, odd units, and events past the end.

edfio parses the header. The annotations are read here, since edfio takes only UTF-8, does not say
when each record starts, and would load the whole of a BDF file.
"""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from fewcase.core.arrays import Floats
from fewcase.inputs.eeg.recording import Annotation
from fewcase.inputs.tables.formats.text import encoding_of

_ANNOTATION = re.compile(rb"([+-]\d+\.?\d*)(?:\x15(\d+\.?\d*))?\x14([^\x00]*)\x00")
_MNE_CONVERTS = ("uV", "µV", "\x83\xcaV", "mV")
_MICROVOLTS = {"v": 1e6, "mv": 1e3, "nv": 1e-3}


@dataclass(frozen=True)
class EDFHeader:
    """The sampling rate and unit of each ordinary signal in order, and the annotations."""

    rates: Sequence[float]
    microvolts: Sequence[float]
    """What one unit of MNE's values is worth."""
    marks: Sequence[Annotation]


def read_header(path: Path) -> EDFHeader:
    with path.open("rb") as file:
        signals, seconds, paused = _parse_header(file)
        samples = np.cumsum([0, *(signal.samples_per_data_record for signal in signals)])
        edges = (samples * (3 if path.suffix.lower() == ".bdf" else 2)).tolist()
        notes = [j for j, signal in enumerate(signals) if signal.label.endswith("DF Notes")]
        records = []
        for start in range(file.tell(), path.stat().st_size - edges[-1] + 1, edges[-1]):
            for j in notes:
                file.seek(start + edges[j])
                records.append(file.read(edges[j + 1] - edges[j]) + b"\x00")
    signals = [signal for j, signal in enumerate(signals) if j not in notes]
    return EDFHeader(
        [signal.sampling_frequency for signal in signals],
        [_microvolts(signal.physical_dimension.strip(), signal.physical_max) for signal in signals],
        _marks(records, len(notes), seconds, paused) if records else [],
    )


def _parse_header(file: IO[bytes]) -> tuple[Sequence[Any], float, bool]:
    """Every signal, the seconds in a record, and whether there may be pauses between records."""
    import edfio

    fixed = bytearray(file.read(256).replace(b"\x00", b" "))
    if not float(fixed[244:252]):  # MNE takes records of no duration to last a second
        fixed[244:252] = b"1".ljust(8)
    # Some systems pad with zeros or write decimal commas. edfio hides annotation signals by name.
    fields = file.read(256 * int(fixed[252:])).translate(bytes.maketrans(b"\x00,", b" ."))
    fields = fields.replace(b"DF Annotations", b"DF Notes      ")
    with warnings.catch_warnings(action="ignore"):  # that no samples follow
        edf = edfio.read_edf(bytes(fixed) + fields, header_encoding="latin-1")
    return edf.signals, edf.data_record_duration, edf.reserved[3:5] == "+D"


def _microvolts(unit: str, highest: float) -> float:
    """MNE takes a unit that it does not know, such as "uv" or none, for volts."""
    if unit in _MNE_CONVERTS:
        return 1e6
    return _MICROVOLTS.get(unit.lower(), 1.0 if abs(highest) > 1 else 1e6)


def _marks(
    records: Sequence[bytes], per_record: int, seconds: float, paused: bool
) -> list[Annotation]:
    """The annotations, moved from clock time to their place among the stored samples."""
    stored = np.arange(len(records) // per_record) * seconds
    stamps = [_ANNOTATION.match(record) for record in records[::per_record]]
    clock = stored + (float(stamps[0][1]) if stamps[0] and not stamps[0][3].strip(b"\x14") else 0)
    if paused:
        clock = np.array([float(s[1]) if s else t for s, t in zip(stamps, clock, strict=True)])
    resumed = np.flatnonzero(np.diff(clock) > seconds + 1e-3) + 1
    marks = [Annotation("boundary", float(stored[k]), 0.0) for k in resumed]
    annotations = _ANNOTATION.findall(b"".join(records))
    # The format asks for UTF-8, but many clinical systems write Latin-1.
    encoding = encoding_of(b" ".join({texts.replace(b"\x14", b" ") for *_, texts in annotations}))
    for onset, duration, texts in annotations:
        for text in filter(None, texts.split(b"\x14")):
            times = float(onset) + np.array([0, float(duration or 0)])
            start, stop = _stored_times(times, clock, seconds).tolist()
            name = text.decode(encoding, "replace").partition("@@")[0]
            marks.append(Annotation(name, start, stop - start))
    return marks


def _stored_times(times: Floats, clock: Floats, seconds: float) -> Floats:
    record = np.maximum(np.searchsorted(clock, times, side="right") - 1, 0)
    longest = np.where(record < len(clock) - 1, seconds, np.inf)
    return np.asarray(record * seconds + np.minimum(times - clock[record], longest))
