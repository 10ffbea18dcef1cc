"""An option is declared once, and refused where it does not apply."""

import gc
import inspect
import subprocess
import sys

import pandas as pd
import pytest
from support import gaussian_cases

import fewcase
from fewcase.cli.main import app
from fewcase.core.options import StudyOptions
from fewcase.jobs.predict import FittedModel

TABLE = pd.DataFrame(gaussian_cases()[0]).assign(y=gaussian_cases()[1])
JOBS = {
    "study": fewcase.study,
    "fit": fewcase.fit,
    "predict": FittedModel.score,
    "features": fewcase.eeg_features,
    "plan": fewcase.plan,
}


@pytest.mark.parametrize("name", JOBS)
def test_a_command_and_its_function_have_the_same_typed_keywords(name):
    keywords = inspect.signature(JOBS[name]).parameters
    of_command = {parameter.name for parameter in app.commands[name].params}
    assert set(keywords) - of_command <= {"self", "sfreq", "channel_names"}
    assert of_command - set(keywords) <= {"out", "json", "scheduler", "model"}
    for each in (each for each in keywords.values() if each.name != "self"):
        assert each.kind != each.VAR_KEYWORD
        assert each.annotation is not each.empty
        assert f"\n{each.name} : " in inspect.getdoc(JOBS[name])


def test_lists_are_parsed_once():
    options = StudyOptions(ignore='a, "b, c"', confounds=["d, e"], describe=None)
    assert (options.ignore, options.confounds, options.describe) == (("a", "b, c"), ("d, e",), ())
    assert StudyOptions.of(options) == options


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "bogus"}, "--preset is for recordings"),
        ({"window": -3}, "--window is for recordings"),
        ({"equal_length": False}, "--equal-length is for recordings"),
        ({"top_regions": 2}, "--top-regions needs --atlas"),
        ({"smooth": 0}, "--smooth needs --images"),
        ({"sheet": 2}, "--sheet is for a table's file"),
        ({"no_header": True}, "--no-header is for a table's file"),
        ({"images": "a", "eeg": "b"}, "--images is for scans"),
    ],
)
@pytest.mark.parametrize("job", [fewcase.study, fewcase.fit])
def test_an_option_that_does_not_apply_is_refused(job, options, message):
    with pytest.raises(fewcase.InputError, match=message):
        job(TABLE, "y", **options)


def test_predict_refuses_what_the_model_has_fixed():
    model = fewcase.fit(TABLE, "y")
    with pytest.raises(
        TypeError, match=r"predict\(\) got an unexpected keyword argument 'confounds'"
    ):
        model.predict(TABLE, confounds="age")
    with pytest.raises(fewcase.InputError, match="Drop --images"):
        model.predict(TABLE, images="file")


def test_the_library_leaves_the_garbage_collector_alone():
    code = (
        "import gc; gc.disable = gc.enable = gc.freeze = gc.set_threshold = None;"
        "import fewcase; fewcase.study, fewcase.fit"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
    assert gc.isenabled()
