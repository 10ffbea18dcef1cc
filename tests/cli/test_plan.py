import json
import subprocess
import sys

import pytest

import fewcase
from fewcase.cli.main import main


@pytest.fixture
def run(monkeypatch, capsys):
    def run(options, *more):
        monkeypatch.setattr(sys, "argv", ["fewcase", "plan", *options.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("options", "same"),
    [
        ("--accuracy 0.85 --within 0.03 --seed 4", {"accuracy": 0.85, "within": 0.03, "rng": 4}),
        ("--auc 0.9 --target 0.8 --assurance 0.9", {"auc": 0.9, "target": 0.8, "assurance": 0.9}),
        ("--ratio 1:4 --informative 3 --cases 20", {"ratio": 4, "informative": 3, "cases": 20}),
        (
            "--accuracy 0.8 --classes 3 --model naive-bayes --precision 0.1",
            {"accuracy": 0.8, "n_classes": 3, "model": "naive-bayes", "precision": 0.1},
        ),
    ],
)
def test_json_is_the_python_result(run, options, same):
    status, out, _ = run(f"--features 6 --json {options}")
    printed = json.loads(out)
    assert (status, printed) == (0, fewcase.plan(6, **same).to_dict())
    assert printed.keys() >= {"format", "per_class", "expected_accuracy", "best_accuracy"}
    assert printed["proxy"]["per_class"] > 0


def test_the_text_answers_first_and_states_its_limits(run):
    words = " ".join(run("--features 200")[1].split())
    assert words.startswith(f"Collect {fewcase.plan(200).per_class:,} cases per class")
    for phrase in ("0.95", "--informative K", "Sensitivity", "grant", "no shrinkage", "forecast"):
        assert phrase in words
    assert "Steep descent ends" in words
    assert "enough" not in words


@pytest.mark.parametrize(
    ("out", "written", "start"),
    [
        ("a.png", "a.png", b"\x89PNG"),
        ("b/c.PDF", "b/c.PDF", b"%PDF"),
        ("d", "d/plan.svg", b"<?xml"),
    ],
)
def test_out_saves_the_curve(run, tmp_path, out, written, start):
    assert run("--features 4 --accuracy 0.8 --out", tmp_path / out)[0] == 0
    assert (tmp_path / written).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--features 5 --accuracy 0.4", "above chance"),
        ("--features 5 --model mixture --components 0", "from 1 to 5"),
        ("--features 5 --out curve.docx", "'.svg'"),
    ],
)
def test_bad_input_exits_with_one_message(run, options, message):
    status, out, error = run(options)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


def test_planning_loads_no_heavy_library():
    program = "from fewcase.cli.main import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", program, "plan", "--features", "60"]
    imports = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert "fewcase.planning.scenario" in imports
    assert not [name for name in ("sklearn", "numba", "pandas", "matplotlib") if name in imports]
