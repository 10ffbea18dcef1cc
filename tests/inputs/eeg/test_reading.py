"""Formats, channels and events, as files really hold them."""

import tracemalloc

import edfio
import mne
import numpy as np
import pandas as pd
import pytest
from inputs.eeg.eeg_support import (
    CHANNELS,
    codes,
    noise,
    raw_of,
    run_of,
    save,
    values,
    welch_features,
)
from support import shared

from fewcase import InputError
from fewcase.inputs.eeg import presets
from fewcase.inputs.eeg.channels import eeg_channels, key, plain_names
from fewcase.inputs.eeg.load import eeg_features


def write_edf(path, signal, unit="uV", scale=1e6, marks=(), extra=()):
    signals = [
        edfio.EdfSignal(row * scale, 128, label=name, physical_dimension=unit)
        for name, row in zip(CHANNELS, signal, strict=True)
    ]
    notes = [edfio.EdfAnnotation(*mark) for mark in marks]
    edfio.Edf([*extra, *signals], annotations=notes or None).write(path)
    return path


@pytest.mark.parametrize("name", ["r.edf", "r.bdf", "r.vhdr", "r_raw.fif", "r.set"])
def test_every_format_gives_each_intervals_welch_features(tmp_path, capsys, name):
    raw = run_of(4)
    path = save(raw, tmp_path / name)
    capsys.readouterr()
    table = eeg_features(path, events="a=left,b=right")
    expected = [
        welch_features(raw.get_data(start=128 * t, stop=128 * (t + 3))) for t in (1, 5, 9, 13)
    ]
    np.testing.assert_allclose(values(table), expected, atol=1e-3)
    assert list(table["label"]) == [
        {"a": "left", "b": "right"}[n] for n in raw.annotations.description
    ]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["r-epo.fif", "r.set"])
def test_files_of_epochs_give_one_case_each(tmp_path, name):
    raw = run_of(4)
    epochs = mne.Epochs(raw, tmin=0, tmax=3, baseline=None, preload=True, verbose="error")
    table = eeg_features(save(epochs.set_annotations(None), tmp_path / name))
    np.testing.assert_allclose(values(table), values(eeg_features(raw, events="a,b")), atol=1e-5)
    assert list(table["label"]) == list(raw.annotations.description)


def test_an_interval_counts_from_the_event_in_raws_and_epochs():
    raw = run_of(6).crop(4.5)
    epochs = mne.Epochs(raw, tmin=-0.5, tmax=3, baseline=None, verbose="error")
    expected = welch_features(raw.get_data(start=128, stop=3 * 128))
    for source in (raw, epochs):
        table = eeg_features(source, events="a,b", interval="0.5,2.5")
        np.testing.assert_allclose(values(table)[0], expected, atol=1e-10)


@pytest.mark.parametrize(
    "label", ["EEG Fp1", "Fp1.", "FP1", "EEG FP1-REF", "fp1-LE", "Fp1-A1", "Fp1:M2", "EEG_Fp1 "]
)
def test_decoration_is_ignored(label):
    assert plain_names((label,)) == ["Fp1"]


def test_names_that_differ_stay_apart():
    labels = ["FP1-F7", "FP1-F3", "C3-A1", "C3-A2", "EEG A2-A1", "EEG 001", "T8-P8-0"]
    assert plain_names(tuple(labels)) == [
        "Fp1-F7",
        "Fp1-F3",
        "C3-A1",
        "C3-A2",
        "A2-A1",
        "001",
        "T8-P8",
    ]
    assert key("T3") == key("T7") != key("T4")


@pytest.mark.parametrize(
    ("eeg", "others"),
    [
        (["EEG Fp1", "EEG T3"], ["EEG A2-A1", "ECG ECG", "EEG EKG1-REF", "EEG ROC-REF", "IBI"]),
        (["Fp1", "Cz", "Iz", "FCC3h"], ["EXG1", "Status", "VEOG", "HEO", "M1", "STI 014", "GSR1"]),
        (["EEG Fpz-Cz"], ["EOG horizontal", "Resp oro-nasal", "Event marker", "Cannula", "Sum"]),
        (["C3-M2", "O1-M2"], ["E1-M2", "E2-M1", "Chin1-Chin2", "SpO2", "Trigger"]),
        (["E1", "E2", "E3", "E4", "Cz"], ["ECG", "TRIG"]),
        (["A1", "A2", "A3", "B1", "C3"], ["EXG8", "Status"]),
    ],
)
def test_only_eeg_is_used_as_eeg(eeg, others):
    labels = (*eeg, *others)
    assert [labels[j] for j in eeg_channels(labels, (True,) * len(labels))] == eeg


def test_channels_are_matched_by_name_across_files(tmp_path):
    signal = noise()
    shuffled = np.vstack([signal[::-1], noise(n_channels=2, seed=1)])
    names = ["EEG OZ-REF", "c4.", "EEG C3", "FP1", "ECG", "Pz"]
    paths = [save(raw_of(signal), tmp_path / "a.edf"), tmp_path / "b.edf"]
    table = eeg_features([paths[0], save(raw_of(shuffled, names=names), paths[1])])
    np.testing.assert_allclose(values(table), [welch_features(signal)] * 2, atol=1e-3)
    found = codes(table.attrs["findings"])
    assert "'ECG'" in found["eeg-not-eeg"]
    assert "'Pz'" in found["eeg-channel-absent"]


def test_a_channel_that_is_asked_for_is_used_whatever_its_type():
    raw = raw_of(noise(), names=["T3", "C3", "X", "Cz"], types=["eeg", "eeg", "eog", "misc"])
    assert eeg_features(raw).attrs["features"][::10] == ["T3_delta_log", "C3_delta_log"]
    chosen = eeg_features(raw, channels="x,t7").attrs["features"]
    assert chosen[::10] == ["X_delta_log", "T3_delta_log"]


@pytest.mark.parametrize(("unit", "scale"), [("mV", 1e3), ("uv", 1e6), ("", 1e6), ("nV", 1e9)])
def test_an_edfs_unit_and_its_faster_signals_do_not_matter(tmp_path, unit, scale):
    ecg = edfio.EdfSignal(noise(sfreq=512)[0] * 1e3, 512, label="ECG", physical_dimension="mV")
    path = write_edf(tmp_path / "r.edf", noise(), unit, scale, extra=[ecg])
    np.testing.assert_allclose(values(eeg_features(path))[0], welch_features(noise()), atol=1e-3)


def test_a_long_recording_is_never_held_whole(tmp_path, monkeypatch):
    signal = noise(3600)
    path = write_edf(tmp_path / "r.edf", signal)
    monkeypatch.setattr(presets, "_READ_AT_ONCE", 2**16)
    eeg_features(path, interval="0,4")  # imports all that is needed
    tracemalloc.start()
    eeg_features(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < signal.nbytes * 0.6


def test_events_after_a_pause_in_an_edf_find_their_samples(tmp_path):
    signal = noise(20)
    path = write_edf(tmp_path / "r.edf", signal, marks=[(2, 3, "a"), (14.5, 3, "b")])
    content = path.read_bytes().replace(b"EDF+C", b"EDF+D").replace(b"+14.5\x15", b"+54.5\x15")
    for second in range(10, 20):
        content = content.replace(b"+%d\x14\x14" % second, b"+%d\x14\x14" % (second + 40))
    path.write_bytes(content)
    found = values(eeg_features(path, events="a,b"))[1]
    np.testing.assert_allclose(found, welch_features(signal[:, 1856:2240]), atol=1e-3)
    assert "eeg-bad-span" in codes(eeg_features(path).attrs["findings"])


@pytest.mark.parametrize("kind", ["edf", "bdf"])
def test_a_clinical_systems_header_and_annotations_are_read(tmp_path, kind):
    file, channel = {"edf": (edfio.Edf, edfio.EdfSignal), "bdf": (edfio.Bdf, edfio.BdfSignal)}[kind]
    signal, path = noise(), tmp_path / f"r.{kind}"
    about = {"physical_dimension": "uv", "physical_range": (-99.5, 99.5)}
    signals = [channel(signal[j] * 1e6, 128, label=c, **about) for j, c in enumerate(CHANNELS)]
    notes = [edfio.EdfAnnotation(2, 4, "yeux fermXs"), edfio.EdfAnnotation(10, 4, "ouverts")]
    file(signals, annotations=notes).write(path)
    content = path.read_bytes().replace(b"fermXs", "fermés".encode("latin-1"))
    path.write_bytes(content.replace(b"99.5 ", b"99,5\0"))
    found = values(eeg_features(path, events="yeux fermés,ouverts"))[0]
    np.testing.assert_allclose(found, welch_features(signal[:, 256:768]), atol=1e-3)


def test_decimated_epochs_keep_their_times_and_are_left_unchanged():
    raw = run_of(sfreq=256)
    events, names = mne.events_from_annotations(raw, verbose="error")
    epochs = mne.Epochs(raw, events, names, 0, 2, None, decim=2, preload=True, verbose="error")
    assert list(eeg_features(epochs)["onset"]) == list(range(1, 48, 4))
    assert epochs.annotations == raw.annotations


def test_events_past_the_end_are_counted_by_class(tmp_path):
    marks = [(1, 4, "a"), (6, 4, "b"), (17, 4, "a"), (25, 4, "b")]
    table = eeg_features(write_edf(tmp_path / "r.edf", noise(), marks=marks), events="a,b")
    found = codes(table.attrs["findings"])
    assert list(table["onset"]) == [1, 6, 17]
    assert "1 of 'a', 1 of 'b'" in found["eeg-past-end"]
    assert "0 of 'a', 1 of 'b'" in found["eeg-no-signal"]


def test_triggers_are_events_and_need_an_interval():
    triggers = np.zeros((1, 20 * 128))
    triggers[0, [128, 129, 1280]] = [2**16 + 1, 1, 2]
    raw = raw_of(
        np.vstack([noise(), triggers]), 128, [*CHANNELS, "Status"], (), [*["eeg"] * 4, "stim"]
    )
    table = eeg_features(raw, events={1: "x", 2: "y"}, interval=(0, 3))
    assert table[["onset", "label"]].to_numpy().tolist() == [[1, "x"], [10, "y"]]
    with pytest.raises(InputError, match="--interval 0,4"):
        eeg_features(raw, events="1,2")


def test_event_names_match_loosely_only_if_none_is_exact():
    marks = [(1, 3, "Stimulus/S  1"), (5, 3, "go"), (9, 3, "GO"), (13, 3, "Stimulus/S 11")]
    table = eeg_features(raw_of(noise(), marks=marks), events="S1+go=x")
    assert list(table["onset"]) == [1, 5]


@pytest.mark.parametrize(
    ("text", "events"),
    [
        ("onset\tduration\ttrial_type\n1\t3\ta\n9.0\t3\tb\n15\tn/a\tn/a\n", "a,b"),
        ("\ufeffOnset\tDuration \ttrial_type\r\n9\t3\t b\r\n1\t3\ta\r\n1\t3\ta\r\n\r\n", "a,b"),
        ("onset\tduration\ttrial_type\tvalue\n1\t3\tgo\t1.0\n9\t3\tgo\t2.0\n", "1=a,2=b"),
        ("onset\tduration\ttrial_type\thand\n1\t3\tgo\ta\n9\t3\tgo\tb\n", "a,b"),
    ],
)
def test_bids_events_come_before_annotations(tmp_path, text, events):
    path = write_edf(tmp_path / "sub-1_task-x_eeg.edf", noise(), marks=[(4, 3, "a")])
    (tmp_path / "sub-1_task-x_events.tsv").write_bytes(text.encode())
    table = eeg_features(path, events=events)
    assert table[["onset", "label"]].to_numpy().tolist() == [[1, "a"], [9, "b"]]


def test_a_stray_spelling_in_bids_events_loses_no_trial(tmp_path):
    path = write_edf(tmp_path / "r.edf", noise())
    text = "onset;duration;trial_type\n1;3;left\n5;3;Left\n9;3; left.\n13;3;left\n"
    (tmp_path / "r_events.tsv").write_text(text)
    assert list(eeg_features(path, events="left")["onset"]) == [1, 5, 9, 13]


def test_bids_tables_are_inherited_and_mark_channels(tmp_path):
    (folder := tmp_path / "sub-1" / "eeg").mkdir(parents=True)
    (tmp_path / "dataset_description.json").write_text("{}")
    (tmp_path / "task-x_events.tsv").write_text("onset\tduration\ttrial_type\n2\t3\ta\n")
    (folder / "sub-1_task-x_channels.tsv").write_text(
        "name\ttype\tstatus\nFp1\tEOG\tgood\nC3\tEEG\tgood\nC4\tEEG\tbad\nOz\tEEG\tn/a\n"
    )
    table = eeg_features(write_edf(folder / "sub-1_task-x_eeg.edf", noise()), events="a")
    assert table.attrs["features"][::10] == ["C3_delta_log", "Oz_delta_log"]


def test_unusable_input_is_named(tmp_path):
    good = save(run_of(4), tmp_path / "good.edf")
    (tmp_path / "broken.edf").write_bytes(b"not a recording")
    with pytest.raises(InputError, match=r"Cannot read .*broken\.edf"):
        eeg_features([good, tmp_path / "broken.edf"])
    with pytest.raises(InputError, match=r"no file .*absent\.edf"):
        eeg_features(pd.DataFrame({"file": [good, "absent.edf"]}), eeg="file")
    with pytest.raises(InputError, match="more than once"):
        eeg_features([good, good])
    with pytest.raises(
        InputError, match=r"names 'c', but the recordings' events are '[ab]', '[ab]'"
    ):
        eeg_features(good, events="a,c")
    (tmp_path / "good_events.tsv").write_text("onset\tduration\ttrial_type\n1,5\t3\ta\n")
    with pytest.raises(InputError, match=r"good_events\.tsv, the onset of event 1 is '1,5'"):
        eeg_features(good, events="a")


def test_a_real_recording_gives_like_features_at_125_and_500_hertz():
    slow = eeg_features(shared("eeg/eegmat/Subject00_2.edf"))
    fast = eeg_features(shared("eeg/eegmat/original/Subject00_2.edf"), interval="5,45")
    assert len(slow.attrs["features"]) == 190
    np.testing.assert_allclose(values(slow), values(fast), atol=0.01)
