"""Flat channels, gaps, bad spans and unequal lengths: counted, and no clue to the class."""

import numpy as np
import pytest
from inputs.eeg.eeg_support import (
    cases_of,
    codes,
    noise,
    raw_of,
    run_of,
    save,
    trial_marks,
    values,
    welch_features,
)

from fewcase import InputError, evaluate
from fewcase.core.options import TableOptions
from fewcase.inputs.eeg.load import eeg_features


def accuracy(cases):
    result = evaluate(cases.view, cases.rows.labels, permutations=0, cv=3, jobs=1)
    return result.balanced_accuracy.value


@pytest.mark.parametrize("preset", ["standard", "salazar"])
def test_what_lies_in_a_bad_span_reaches_no_feature(preset):
    clean, spoiled = noise(), noise()
    spoiled[:, 8 * 128 : 10 * 128] *= 1000
    first, second = (
        eeg_features(raw_of(signal, marks=[(8, 2, "BAD_blink")]), preset=preset)
        for signal in (clean, spoiled)
    )
    np.testing.assert_array_equal(values(first), values(second))
    assert "eeg-bad-span" in codes(second.attrs["findings"])


def test_no_window_crosses_a_break():
    signal = noise()
    signal[:, 1100:] += 0.01
    found = values(eeg_features(raw_of(signal, marks=[(1100 / 128, 5, "boundary")])))
    np.testing.assert_allclose(found[0], welch_features(noise()), atol=0.15)


@pytest.mark.parametrize("filler", [0.0, np.nan, np.inf])
def test_a_gap_is_skipped(filler):
    signal = noise() + 0.01
    signal[:, 12 * 128 :] = filler
    table = eeg_features(raw_of(signal))
    np.testing.assert_allclose(values(table)[0], welch_features(signal[:, : 12 * 128]), atol=1e-8)
    assert "eeg-gap" in codes(table.attrs["findings"])
    assert np.isfinite(values(eeg_features(raw_of(signal), preset="salazar"))).all()


@pytest.mark.parametrize("level", [0, 1e-6])
def test_a_channel_that_is_flat_in_one_class_is_left_out(level):
    X, y = noise(2, n_channels=160).reshape(40, 4, -1), np.arange(40) % 2
    X[y == 1, 2] *= level
    cases = cases_of(X, label=y, sfreq=128)
    assert cases.view.extraction.channels == ["ch1", "ch2", "ch4"]
    assert cases.view.origin.faults["eeg-flat-channel"] == {"0": 0, "1": 20}
    assert accuracy(cases) < 0.7


def test_scattered_flat_channels_are_filled_in_unless_they_go_with_the_class():
    X = noise(2, n_channels=320).reshape(40, 8, -1)
    X[np.arange(16), np.arange(16) % 8] = 0
    cases = cases_of(X, label=np.arange(40) // 8 % 2, sfreq=128)
    assert np.isnan(cases.view.values).sum() == 16 * 10
    assert "eeg-channel-filled" in codes(cases.rows.findings)
    with pytest.raises(InputError, match="would give the class away"):
        cases_of(X, label=np.arange(40) // 20, sfreq=128)


def test_length_alone_gives_the_class_away_unless_it_is_equalised():
    names, labels = [f"E{j}" for j in range(16)], np.arange(40) % 2
    raws = [raw_of(noise(3 + 17 * k, 128, 16, seed), names=names) for seed, k in enumerate(labels)]
    equalised = cases_of(raws, label=labels)
    assert "first 3 usable seconds" in codes(equalised.rows.findings)["eeg-equal-length"]
    assert accuracy(equalised) < 0.7
    as_given = cases_of(raws, label=labels, equal_length=False)
    assert "eeg-unequal-length" in codes(as_given.rows.findings)
    assert accuracy(as_given) > 0.8
    new = equalised.view.extraction.new_cases(raws[1], TableOptions()).view.values
    np.testing.assert_allclose(new[0], welch_features(raws[1].get_data(stop=3 * 128)), atol=1e-10)


def test_overlapping_intervals_share_no_signal():
    raw = raw_of(noise(30), marks=trial_marks("aabb" * 3, seconds=3, every=2))
    cases = cases_of(raw, events="a,b")
    assert list(cases.rows.table["onset"]) == [1, 5, 9, 13, 17, 21]
    assert cases.view.origin.faults["eeg-overlap"] == {"a": 3, "b": 3}


def test_a_flat_recording_and_a_copy_are_named_but_not_in_the_findings(tmp_path, caplog):
    raws = {"one": run_of(), "flat": run_of().apply_function(lambda x: 0 * x), "copy": run_of()}
    paths = [save(raw, tmp_path / f"{name}_raw.fif") for name, raw in raws.items()]
    cases = cases_of(paths, events="a,b")
    assert len(cases.rows.table) == 12
    assert "flat_raw.fif" in caplog.text
    assert "copy_raw.fif" in caplog.text
    assert codes(cases.rows.findings)["eeg-unused-recording"].endswith("2, 3.")
    assert "raw.fif" not in str(cases.rows.findings)
    with pytest.raises(InputError, match=r"flat_raw\.fif"):
        cases_of(paths[1], events="a,b")


def test_new_recordings_get_the_same_features_or_a_named_channel():
    raw = run_of()
    cases = cases_of(raw, events="a=left,b=right", interval="0,2.5")
    again = cases.view.extraction.new_cases(
        raw.copy().reorder_channels(raw.ch_names[::-1]), TableOptions("label")
    )
    np.testing.assert_array_equal(again.view.values, cases.view.values)
    np.testing.assert_array_equal(again.rows.labels, cases.rows.labels)
    with pytest.raises(InputError, match="no channel 'C4'"):
        cases.view.extraction.new_cases(raw.copy().drop_channels("C4"), TableOptions())
    with pytest.raises(InputError, match="no usable signal on 'Oz'"):
        cases.view.extraction.new_cases(
            raw.copy().apply_function(lambda x: 0 * x, "Oz"), TableOptions()
        )
