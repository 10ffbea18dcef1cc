"""Time and memory of studies of scans, each beside its target. Ratios are of one core's CPU time.

    python -m benchmarks.analyses.scans.speed [loading] [decoder] [scaling] [paper] [lesions]
        [paper-auto] [lesions-auto]

With no part named, all run but the last two, which take a few minutes each. Peers are timed on a
slice and scaled. The last four run the whole command, from the files to the report.
"""

import json
import os
import subprocess
import sys
import time
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from nilearn.maskers import NiftiMasker
from sklearn.model_selection import LeaveOneOut

import fewcase
from benchmarks.analyses.scans.accuracy import decoder_folds
from benchmarks.analyses.scans.data import ATLAS, LESIONS, PET, PET_MASK, evaluated, load, simulate
from benchmarks.common import cpu_seconds, run, scratch, sized
from benchmarks.models.csl_speed import expert_labelling, gram

# Linux counts a parent's memory in its child's peak, so a small process starts the command.
MEASURED = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-c", "from fewcase.cli.main import main; main()", *sys.argv[1:]])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def show(name, ours, theirs, target):
    ratio = f"{theirs / ours:7.1f}×  (target {target})"
    print(f"{name:52}{ours:8.2f} s against{theirs:9.2f} s{ratio}", flush=True)


@cache
def simulated(name, **settings):
    return simulate(scratch(name), **settings)


def command(name, table, *options):
    """Run a study with its report, print its peak memory, and return its CPU time."""
    out = scratch("report")
    arguments = ["study", table, "--label", "label", "--images", "file", "--out", out, *options]
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", MEASURED, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    elapsed = time.perf_counter() - start
    if "The report is in" not in done.stderr:
        raise SystemExit(done.stderr)
    cpu, peak = map(float, done.stdout.splitlines()[-1].split())
    cases = json.loads((out / "study.json").read_text())["cases"]
    limit = 2 * 4 * cases["rows"] * cases["features"] / 1e6 + 600
    print(
        f"{name}, {cases['features']:,} voxels: {elapsed:.0f} s elapsed, {cpu:.0f} s of CPU, "
        f"peak {peak / 1e6:.0f} MB  (target under {limit:.0f} MB)",
        flush=True,
    )
    return cpu


def loading():
    paper = simulated("paper")
    for name, table, mask, share in [
        ("PET, given mask", PET, PET_MASK, 4),
        ("PET, computed mask", PET, None, 4),
        ("Paper's size, given mask", paper, paper.with_name("mask.nii.gz"), 4),
        ("Paper's size, computed mask", paper, None, 4),
        ("Lesions, computed mask", LESIONS, None, 16),
    ]:
        files = [str(table.parent / file) for file in pd.read_csv(table)["file"]]
        ours = cpu_seconds(partial(load, table, mask=mask), 1 if table == LESIONS else 2)
        # The masker's fixed costs are paid once, so only the cost of further scans is scaled.
        few, more = (files[:count] for count in (2, sized(len(files) // share, 3)))
        fixed, theirs = (cpu_seconds(partial(masked, each, mask)) for each in (few, more))
        theirs += (theirs - fixed) * (len(files) - len(more)) / (len(more) - len(few))
        show(f"Loading: {name}", ours, theirs, "3× NiftiMasker")


def masked(files, mask):
    with warnings.catch_warnings(action="ignore"):
        return NiftiMasker(mask_img=mask, dtype="float32", reports=False).fit_transform(files)


def decoder():
    pet = load(PET, mask=PET_MASK)
    ours = cpu_seconds(partial(evaluated, pet, "auto"), 2)
    _, folds, answers = decoder_folds(sized(2, 1))
    theirs = 50 * np.mean([cpu_seconds(partial(answers, fold)) for fold in folds])
    show("PET, 10 × 5 folds of auto", ours, theirs, "20× Decoder")


def scaling():
    side, each, depths = sized((40, 20, (9, 81)), (8, 6, (5, 9)))
    tables = [simulated(f"depth {n}", shape=(side, side, n), counts=(each, each)) for n in depths]
    for model in sized(("auto", "csl"), ["auto"]):
        study = partial(fewcase.study, label="label", images="file", model=model, jobs=1)
        few, many = (study(table, permutations=0).cases.features for table in tables)
        small, large = (cpu_seconds(partial(study, table)) for table in tables)
        print(
            f"A study with {model}: {many / few:.1f}× the voxels ({few:,} to {many:,}) take "
            f"{large / small:.1f}× the time  (target at most 10×)",
            flush=True,
        )


def paper_options(model):
    atlas = simulated("paper").with_name("atlas.nii.gz")
    return simulated("paper"), "--atlas", atlas, "--model", model, "--cv", "loo"


def paper():
    ours = command("Paper's size, csl, one job", *paper_options("csl"), "--jobs", "1")
    cases, _ = load(simulated("paper"), atlas=simulated("paper").with_name("atlas.nii.gz"))
    X, y = cases.view.values, (cases.rows.labels == "AD").astype(int)
    folds, rng = list(LeaveOneOut().split(X)), np.random.default_rng(0)
    members, each = cases.view.extraction.atlas.members(), []
    for columns in members[::10]:
        K = gram(X[:, columns].astype(float), slice(None), False)
        each.append(cpu_seconds(partial(expert_labelling, K, rng.permutation(y), folds, True, 1)))
    theirs = np.mean(each) * 1000 * (len(members) + 1)
    show("Paper's size, csl", ours, theirs, "100× a Gram matrix with SVC")


def paper_auto():
    command(
        "Paper's size, auto, two jobs (aim: two minutes)", *paper_options("auto"), "--jobs", "2"
    )


def lesions(model="pls-svm"):
    command(f"Lesions, {model}, two jobs", LESIONS, "--atlas", ATLAS, "--model", model, "--jobs", 2)


def lesions_auto():
    lesions("auto")


if __name__ == "__main__":
    run(loading, decoder, scaling, paper, lesions, on_request=(paper_auto, lesions_auto))
