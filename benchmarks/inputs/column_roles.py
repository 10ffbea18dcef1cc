"""Whether the roles of columns keep noise at chance, and leave clean tables alone.

python -m benchmarks.inputs.column_roles

The constants were set on seeds below 100.
"""

from functools import partial

import numpy as np
import pandas as pd

import fewcase
from benchmarks.common import TINY, run, shared, sized
from benchmarks.inputs import planted
from fewcase import InputError
from fewcase.core.options import FitOptions, StudyOptions
from fewcase.inputs.load import load_cases
from fewcase.jobs.study import evaluated

SEED = 100
STUDIES = {"icu": "died", "pima_tr": "type", "pima_te": "type"}


def drawn(make, count, part):
    """Each table, with the options that its maker asks for."""
    for k in range(count):
        made = make(np.random.default_rng([SEED, part, k]))
        table, options = made if isinstance(made, tuple) else (made, {})
        yield table, {"label": "y", **options}


def evaluation(table, permutations=0, **options):
    return evaluated(table, StudyOptions(permutations=permutations, jobs=1, **options)).evaluation


def mean(values):
    return f"{100 * np.mean(values):.1f} ± {100 * np.std(values) / np.sqrt(len(values)):.1f}"


def faults(draws=sized(100, 1), only=""):  # noqa: B008
    print("On noise: studies stopped; of the rest, balanced accuracy and share with p <= 0.05")
    for part, (name, make) in enumerate(planted.FAULTS.items()):
        if only not in name:
            continue
        results = []
        for table, options in drawn(make, draws, part):
            try:
                results.append(evaluation(table, sized(39, 1), **options))
            except InputError:
                continue
        line = f"{name:40} {draws - len(results):4}/{draws}"
        if results:
            line += f"  {mean([each.balanced_accuracy.value for each in results]):>11}"
            line += f"  {np.mean([each.p_value <= 0.05 for each in results]):.1%}"
        print(line, flush=True)


def sample(table, rng):
    """20 to 300 rows with classes of equal size, shuffled or sorted by class."""
    rows = planted.shuffled(table, rng)
    per_class = max(5, planted.pick(rng, [20, 40, 100, 300]) // table["y"].nunique())
    rows = rows.groupby("y").head(per_class)
    return planted.pick(rng, [rows, rows.sort_values("y")]).reset_index(drop=True)


def real_tables():
    paths = [path for folder in ("curves", "wide") for path in sorted(shared(folder).glob("*.gz"))]
    for path in paths[: sized(None, 1)]:
        yield pd.read_csv(path).rename(columns={"label": "y"})
    for name, label in STUDIES.items():
        yield pd.read_csv(shared(f"studies/{name}.csv")).rename(columns={label: "y"})


def alarms(make, count, part):
    """How many tables stop, lose a column that varies, or have rows grouped or values blanked."""
    counts = np.zeros(4, dtype=int)
    for table, options in drawn(make, count, part):
        try:
            cases = load_cases(table, FitOptions(**options))
        except InputError:
            counts += [1, 1, 0, 0]
            continue
        absent = set(table) - {"y", "patient_id", *cases.view.names}
        lost = any(table[name].nunique() > 1 for name in absent)
        changed = cases.rows.subjects is not None or bool(cases.rows.missing_codes)
        counts += [1, 0, lost, changed and not lost]
    return counts


def false_alarms():
    print("Clean tables: drawn, stopped, lost a feature, otherwise changed")
    for part, (name, make) in enumerate(planted.CLEAN.items()):
        print(f"{name:20}", *alarms(make, sized(400, 1), part), flush=True)
    each = (
        alarms(partial(sample, table), 1 if TINY else 8 if table.shape[1] > 400 else 40, part)
        for part, table in enumerate(real_tables())
    )
    print(f"{'real tables':20}", *sum(each))


def innocent_sites(draws=sized(200, 1)):  # noqa: B008
    print("A signal beside sites that do not go with the class: with their column, without it")
    scores = []
    for table, _ in drawn(partial(planted.sites, leaning=0.5, signal=0.6), draws, 0):
        both = (table, table.iloc[:, :-1])
        scores.append([evaluation(each, label="y").balanced_accuracy.value for each in both])
    with_it, without = np.transpose(scores)
    print(f"{mean(with_it)}  {mean(without)}  gain {mean(with_it - without)}")


def new_site():
    print("Stem cells, fitted on three studies and scored on the fourth: by default, and held out")
    table = pd.read_csv(shared("studies/stemcells.csv"))
    for study in range(1, sized(5, 2)):
        new = table["study"] == study
        models = [fewcase.fit(table[~new], "celltype", hold_out=name) for name in (None, "study")]
        scores = [model.score(table[new], "celltype").evaluation for model in models]
        print(study, *(f"{each.balanced_accuracy.value:.0%}" for each in scores))


if __name__ == "__main__":
    run(faults, false_alarms, innocent_sites, new_site)
