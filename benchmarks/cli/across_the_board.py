"""Every command and its Python counterpart, beside what a user would otherwise run.

    make bench    # or: python -m benchmarks.cli.across_the_board [--only "fit,predict"]

Every figure is a whole process on one thread, imports included. "First" starts with an empty
Numba cache, so it includes compiling. The ratio is the peer's time over the second run's. A study
has a second, harder peer: board/by_hand.py.

Starting so many processes is slow, so with --tiny the jobs' scripts run inside this one.
"""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from unittest.mock import patch

from benchmarks.common import TINY, run, sized

FEWCASE = str(Path(sys.executable).with_name("fewcase"))
BOARD = Path(__file__).resolve().with_name("board")
TABLES = ("table", 45, 18), ("table", 400, 3000)
MODELS = *TABLES, ("table", 160, 900)  # the last is small enough for full conformal prediction
RECORDINGS = ("recordings", 8, sized(30, 6)), ("recordings", 30, 300)
STUDY = "study cases.csv --label label --jobs 1"
IN_PYTHON = "study('cases.csv', 'label', {})".format

# For each job: its inputs, its command, its Python counterpart, and its peer in board/peers.py.
JOBS = {
    "plan": (
        [(None, 6), (None, 80)],
        "plan --features {} --accuracy 0.82",
        "plan({}, 0.82)",
        "plan {}",
    ),
    "study of a table": ([*TABLES, ("table", 350, 24)], STUDY, IN_PYTHON(""), "study_table"),
    "study of scans": (
        [sized(("scans", 30, 24), ("scans", 10, 9)), ("scans", 110, 56)],
        f"{STUDY} --images file --atlas atlas.nii.gz",
        IN_PYTHON("images='file', atlas='atlas.nii.gz'"),
        "study_scans",
    ),
    "study of EEG": (
        RECORDINGS,
        f"{STUDY} --eeg file --subject subject",
        IN_PYTHON("eeg='file', subject='subject'"),
        "study_eeg",
    ),
    "features": (
        RECORDINGS,
        "features cases.csv --eeg file --out features.csv",
        "eeg_features('cases.csv', eeg='file').to_csv('features.csv')",
        "features",
    ),
    "fit": (
        MODELS,
        "fit cases.csv --label label --out model",
        "fit('cases.csv', 'label').save('model')",
        "fit",
    ),
    "predict": (MODELS, "predict model new.csv", "load('model').predict('new.csv')", "predict"),
}
ALL_JOBS = ",".join(JOBS)


def measure(command, folder, cache):
    """Seconds, peak megabytes and stdout."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    environment = {**os.environ, **threads, "NUMBA_CACHE_DIR": str(cache)}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0), err.seek(0)
        if status:
            raise SystemExit(f"{' '.join(command)}\n{err.read()}")
        return seconds, usage.ru_maxrss / 1024, out.read()


def measure_here(command, folder, cache=None):
    """As `measure`, for a Python program that runs in this process. Memory is not measured."""
    arguments, start = command[command[0] == sys.executable :], time.perf_counter()
    with (
        chdir(folder),
        patch.multiple(sys, argv=arguments, path=[str(BOARD), *sys.path]),
        redirect_stdout(StringIO()) as out,
    ):
        try:
            if arguments[0] == "-c":
                exec(arguments[1], {})
            else:
                runpy.run_path(arguments[0], run_name="__main__")
        except SystemExit as stop:
            if stop.code:
                raise
    return time.perf_counter() - start, 0, out.getvalue()


def steady(timed, command):
    """The best of three runs, unless one is long enough for noise not to matter."""
    first = timed(command)
    return first if TINY or first[0] > 4 else min(first, timed(command), timed(command))


def time_job(name, root):
    inputs, command, call, peer = JOBS[name]
    for kind, *size in sized(inputs, inputs[:1]):
        folder = root / f"{kind}-{size[0]}"
        timed = partial(
            sized(measure, measure_here), folder=folder, cache=tempfile.mkdtemp(dir=root)
        )
        if not folder.exists():
            folder.mkdir()
            # In a process of its own, since a child's peak memory starts from its parent's.
            make = "import made_up_inputs, pathlib; "
            make += f"made_up_inputs.{kind}(pathlib.Path({str(folder)!r}), *{size})"
            if kind:
                timed([sys.executable, "-c", make], folder=BOARD, cache=root / "inputs")
        ours = [FEWCASE, *command.format(*size).split()]
        first, (second, memory, _) = timed(ours)[0], steady(timed, ours)
        python = steady(
            timed, [sys.executable, "-c", f"import fewcase; fewcase.{call.format(*size)}"]
        )
        theirs, their_memory, rest = steady(
            timed, [sys.executable, str(BOARD / "peers.py"), *peer.format(*size).split()]
        )
        theirs += float(rest.split()[-1])
        by_hand = ""
        if name.startswith("study"):
            seconds = steady(timed, [sys.executable, str(BOARD / "by_hand.py"), peer])[0]
            by_hand = f"{seconds:.2f} ({seconds / second:.1f})"
        print(
            f"| {name} | {' × '.join(map(str, size))} | {first:.1f} | {second:.2f} "
            f"| {python[0]:.2f} | {theirs:,.2f} | {theirs / second:,.2f} | {by_hand} "
            f"| {memory:.0f} | {their_memory:.0f} |",
            flush=True,
        )


def time_start_up(root):
    timed = partial(measure, folder=root, cache=root / "cache")
    first = sized(measure, measure_here)([FEWCASE, "demo"], root, root / "cache")[0]
    base = steady(timed, [sys.executable, "-c", "import sklearn.svm"])[0]
    print(f"import sklearn.svm: {base:.2f} s. A first demo: {first:.1f} s.")
    for option, target in (*sized([("demo", 4)], []), ("--help", 0.5)):
        seconds = steady(timed, [FEWCASE, option])[0]
        print(f"fewcase {option}: {seconds:.2f} s, {seconds / base:.2f} imports (target {target})")


def main(only=ALL_JOBS):
    with tempfile.TemporaryDirectory() as root:
        time_start_up(Path(root))
        print("\n| Job | Input | First, s | Second, s | Python, s | Peer, s | Ratio ", end="")
        print("| By hand, s (ratio) | MB | Peer, MB |\n" + "|---" * 10 + "|")
        for job in only.split(","):
            time_job(job, Path(root))


if __name__ == "__main__":
    run(main)
