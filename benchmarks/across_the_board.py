"""Every command and its Python counterpart, beside what a user would otherwise run.

    make bench    # or: python benchmarks/across_the_board.py [JOB ...]

Every figure is a whole process on one thread, imports included. "First" starts with an empty
Numba cache, so it includes compiling. The ratio is the peer's time over the second run's. A study
has a second, harder peer: board/by_hand.py.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

FEWCASE = str(Path(sys.executable).with_name("fewcase"))
BOARD = Path(__file__).resolve().with_name("board")
TABLES = ("table", 45, 18), ("table", 400, 3000)
MODELS = *TABLES, ("table", 160, 900)  # the last is small enough for full conformal prediction
RECORDINGS = ("recordings", 8, 30), ("recordings", 30, 300)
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
        [("scans", 30, 24), ("scans", 110, 56)],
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


def steady(run, command):
    """The best of three runs, unless one is long enough for noise not to matter."""
    first = run(command)
    return first if first[0] > 4 else min(first, run(command), run(command))


def time_job(name, scratch):
    inputs, command, call, peer = JOBS[name]
    for kind, *size in inputs:
        folder = scratch / f"{kind}-{size[0]}"
        run = partial(measure, folder=folder, cache=tempfile.mkdtemp(dir=scratch))
        if not folder.exists():
            folder.mkdir()
            # In a process of its own, since a child's peak memory starts from its parent's.
            make = f"import inputs, pathlib; inputs.{kind}(pathlib.Path({str(folder)!r}), *{size})"
            if kind:
                subprocess.run([sys.executable, "-c", make], cwd=BOARD, check=True)
        ours = [FEWCASE, *command.format(*size).split()]
        first, (second, memory, _) = run(ours)[0], steady(run, ours)
        python = steady(
            run, [sys.executable, "-c", f"import fewcase; fewcase.{call.format(*size)}"]
        )
        theirs, their_memory, rest = steady(
            run, [sys.executable, str(BOARD / "peers.py"), *peer.format(*size).split()]
        )
        theirs += float(rest.split()[-1])
        by_hand = ""
        if name.startswith("study"):
            seconds = steady(run, [sys.executable, str(BOARD / "by_hand.py"), peer])[0]
            by_hand = f"{seconds:.2f} ({seconds / second:.1f})"
        print(
            f"| {name} | {' × '.join(map(str, size))} | {first:.1f} | {second:.2f} "
            f"| {python[0]:.2f} | {theirs:,.2f} | {theirs / second:,.2f} | {by_hand} "
            f"| {memory:.0f} | {their_memory:.0f} |",
            flush=True,
        )


def time_start_up(scratch):
    run = partial(measure, folder=scratch, cache=scratch / "cache")
    first = run([FEWCASE, "demo"])[0]
    base = steady(run, [sys.executable, "-c", "import sklearn.svm"])[0]
    print(f"import sklearn.svm: {base:.2f} s. A first demo: {first:.1f} s.")
    for option, target in (("demo", 4), ("--help", 0.5)):
        seconds = steady(run, [FEWCASE, option])[0]
        print(f"fewcase {option}: {seconds:.2f} s, {seconds / base:.2f} imports (target {target})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_start_up(Path(scratch))
        print("\n| Job | Input | First, s | Second, s | Python, s | Peer, s | Ratio ", end="")
        print("| By hand, s (ratio) | MB | Peer, MB |\n" + "|---" * 10 + "|")
        for job in sys.argv[1:] or JOBS:
            time_job(job, Path(scratch))
