"""EEG extraction against an MNE script for the same features, and its memory on a long recording.

python -m benchmarks.inputs.eeg_speed
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mne
import numpy as np

from benchmarks.common import DATA, run, sized
from fewcase import eeg_features

BANDS = [(1, 4), (4, 8), (8, 13), (13, 30), (30, 40)]
CHANNELS = mne.channels.make_standard_montage("biosemi32").ch_names
# A process's own peak: the one that getrusage gives starts from its parent's.
PEAK = """import sys
from fewcase import eeg_features
eeg_features(sys.argv[1], preset=sys.argv[2])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def write_noise(path, minutes, sfreq=256):
    """An EDF+ file of 32 channels, written a minute at a time."""
    n = len(CHANNELS) + 1

    def field(width, value, last):
        return str(value).ljust(width) * (n - 1) + str(last).ljust(width)

    header = f"{0:<8}{'X X X X':<80}{'Startdate X X X X':<80}01.01.2000.00.00{256 * (n + 1):<8}"
    header += f"{'EDF+C':<44}{60 * minutes:<8}{1:<8}{n:<4}"
    header += "".join(name.ljust(16) for name in [*CHANNELS, "EDF Annotations"])
    header += field(80, "", "") + field(8, "uV", "") + field(8, -3200, -1) + field(8, 3200, 1)
    header += field(8, -32768, -32768) + field(8, 32767, 32767) + field(80, "", "")
    header += field(8, sfreq, 16) + field(32, "", "")
    minute = np.random.default_rng(0).normal(0, 200, (60, (n - 1) * sfreq)).astype("<i2")
    with path.open("wb") as file:
        file.write(header.encode())
        for second in range(60 * minutes):
            file.write(minute[second % 60].tobytes())
            file.write(f"+{second}\x14\x14".encode().ljust(32, b"\0"))
    return path


def band_features(epochs):
    """Shape (epochs, channels, bands): powers by Welch's method, in µV²."""
    n = 2 * int(epochs.info["sfreq"])
    spectrum = epochs.compute_psd("welch", 1, 40, n_fft=n, n_overlap=n // 2, window="hann")
    density, at = spectrum.get_data() * 1e12, spectrum.freqs
    return np.stack([density[..., (a <= at) & (at < b)].sum(axis=-1) / 2 for a, b in BANDS], -1)


def log_and_relative(powers):
    both = [np.log10(powers), powers / powers.sum(axis=-1, keepdims=True)]
    return np.concatenate(both, axis=-1).reshape(len(powers), -1)


def recordings_by_mne(paths):
    powers = []
    for path in paths:
        raw = mne.io.read_raw_edf(path, preload=True, exclude=["EEG A2-A1", "ECG ECG"])
        epochs = mne.make_fixed_length_epochs(raw, duration=2, overlap=1, preload=True)
        powers.append(band_features(epochs).mean(axis=0))
    return log_and_relative(np.array(powers))


def trials_by_mne(paths):
    powers = []
    for path in paths:
        raw = mne.io.read_raw_edf(path, preload=True)
        events, _ = mne.events_from_annotations(raw, {"T1": 1, "T2": 2})
        end = 4 - 1 / raw.info["sfreq"]
        powers.append(band_features(mne.Epochs(raw, events, None, 0, end, None, preload=True)))
    return log_and_relative(np.concatenate(powers))


def by_fewcase(paths, **options):
    table = eeg_features(paths, **options)
    return table[table.attrs["features"]].to_numpy()


def compare(name, paths, by_mne=recordings_by_mne, **options):
    """The best of three turns each, in processor time, from the files to the features."""
    times, results = np.empty((sized(3, 1), 2)), {}
    for turn, side in np.ndindex(times.shape):
        start = time.process_time()
        results[side] = by_fewcase(paths, **options) if side else by_mne(paths)
        times[turn, side] = time.process_time() - start
    theirs, ours = times.min(axis=0)
    difference = np.abs(results[0] - results[1]).max()
    print(
        f"{name}: MNE {theirs:.3f} s, fewcase {ours:.3f} s, {theirs / ours:.1f} times as fast "
        f"({'no target' if options else 'target: 2'}). Features differ by: {difference:.0e}"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        if (DATA / "eeg").exists():
            compare(
                "eegmat, 72 files of 40 s", sorted(DATA.glob("eeg/eegmat/*.edf"))[: sized(None, 2)]
            )
            runs = [DATA / f"eeg/eegmmidb/S001R{number}.edf" for number in ("04", "08", "12")]
            compare("eegmmidb, 45 trials in 3 files", runs, trials_by_mne, events="T1,T2")
        compare(
            "10 minutes, 32 channels, 256 Hz",
            [write_noise(Path(folder, "short.edf"), sized(10, 1))],
        )
        night = write_noise(Path(folder, "night.edf"), sized(8 * 60, 1))
        for preset in sized(("standard", "salazar"), ["standard"]):
            start = time.perf_counter()
            command = [sys.executable, "-c", PEAK, night, preset]
            kilobytes = int(subprocess.run(command, capture_output=True, check=True).stdout)
            print(
                f"8 hours, 32 channels, 256 Hz, preset {preset}: {kilobytes * 1.024e-3:.0f} MB at "
                f"the peak (target: under 1,000), {time.perf_counter() - start:.0f} s"
            )


if __name__ == "__main__":
    with mne.use_log_level("error"):
        run(main)
