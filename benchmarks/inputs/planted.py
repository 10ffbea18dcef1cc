"""Tables of noise with one planted fault each, and clean tables that resemble them."""

import numpy as np
import pandas as pd

PLACES = np.array(["Leeds", "York", "Hull", "Bath", "Ely", "Ayr", "Wick", "Rye"])


def frame(values, y, **columns):
    return pd.DataFrame(values).add_prefix("x").copy().assign(y=y, **columns)


def shuffled(table, rng):
    return table.iloc[rng.permutation(len(table))].reset_index(drop=True)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def related(rng, sizes, y, spread=None):
    """Each row's group, its place in the group, and features that the group shares."""
    who, width = np.repeat(np.arange(len(sizes)), sizes), pick(rng, [6, 10, 40, 200])
    spread = spread or pick(rng, [0.3, 0.6, 1.0])
    values = rng.normal(size=(len(sizes), width))[who] + spread * rng.normal(size=(len(who), width))
    return who, np.arange(len(who)) - np.searchsorted(who, who), frame(values, y(who))


def coded(rng, who):
    """A column for these groups, under a name that may or may not tell."""
    names = ["family", "FID", "litter_id", "Haushalt", "tag", "Tier_Nr", "respondent_id", "kin"]
    numbers = pick(rng, [rng.choice(9000, who.max() + 1, replace=False), np.arange(who.max() + 1)])
    form = pick(rng, [int, "F{}".format, "{:05}".format, lambda k: f"{k % 7}-{k}"])
    return {pick(rng, names): [form(k + 1) for k in numbers[who]]}


def families(rng, discordant=0.0):
    k = pick(rng, [20, 30, 50])
    classes = pick(rng, [rng.permutation, np.sort])(np.arange(k) % 2)
    who, _, table = related(rng, rng.integers(1, 6, k), lambda who: classes[who])
    table["y"] ^= rng.random(len(who)) < discordant
    return pick(rng, [lambda t: t, lambda t: shuffled(t, rng)])(table.assign(**coded(rng, who)))


def eyes(rng):
    classes = rng.permutation(np.arange(40) % 2)
    who, side, table = related(rng, rng.choice([1, 2, 2], 40), lambda who: classes[who])
    table["y"] ^= rng.random(len(who)) < 0.08
    forms = ["{0}_{1}", "P{0:03}{1}", "{1}-{0}", "eye {1} of {0}", "2019.{0}.{1}"]
    form, sides = pick(rng, forms), pick(rng, [["L", "R"], ["OD", "OS"]])
    return table.assign(code=[form.format(w + 1, sides[s]) for w, s in zip(who, side, strict=True)])


def visits_in_ids(rng):
    k = pick(rng, [12, 24])
    classes = rng.permutation(np.arange(k) % 2)
    who, visit, table = related(rng, rng.integers(2, 6, k), lambda who: classes[who])
    forms = ["sub-{0:02}_ses-{1}", "{0}{1}", "{0}0{1}", "M{0}v{1}", "data/r{1}/K{0}.txt", "{0}-{1}"]
    form = pick(rng, forms)
    ids = [form.format(w + 101, v + 1) for w, v in zip(who, visit, strict=True)]
    return table.assign(sample_id=ids)


def many_trials(rng):
    k = pick(rng, [10, 20])
    classes = pick(rng, [rng.permutation, np.sort])(np.arange(k) % 2)
    sizes = pick(rng, [[15] * k, rng.integers(6, 20, k)])
    who, trial, table = related(rng, sizes, lambda who: classes[who])
    inside = {"file": [f"K{w:02}_{t:03}.csv" for w, t in zip(who, trial, strict=True)]}
    return table.assign(**pick(rng, [coded(rng, who), inside]))


def pairs(rng):
    who, side, table = related(rng, [2] * 30, lambda who: np.arange(len(who)) % 2)
    forms = ["S{0}_{1}", "{2}{0}", "{0}{3}"]
    words = [("pre", "N", "a"), ("post", "T", "b")]
    parts = [(w + 1, *words[s]) for w, s in zip(who, side, strict=True)]
    form = pick(rng, forms)
    inside = {"sample": [form.format(*part) for part in parts]}
    column = pick(
        rng, [{pick(rng, ["pair_id", "set", "stratum"]): who + 1}, coded(rng, who), inside]
    )
    return shuffled(table.assign(**column), rng)


def families_of_subjects(rng):
    table = families(rng)
    table = table.assign(person=np.arange(len(table))).loc[np.repeat(table.index, 2)]
    measured = table.filter(regex=r"^x\d").columns
    table[measured] += 0.3 * rng.normal(size=(len(table), len(measured)))
    return table.reset_index(drop=True), {"subject": "person"}


def at_sites(rng, leaning, count=None, signal=0.0, n=80):
    """`leaning` is how often a case comes from the half of the sites that its class prefers."""
    count, y = count or pick(rng, [2, 2, 4, 8]), np.arange(n) % 2
    site = np.where(rng.random(n) < leaning, y, 1 - y) + 2 * rng.integers(count // 2, size=n)
    width, shift = pick(rng, [10, 100]), pick(rng, [0, 0.5, 1])
    values = rng.normal(size=(n, width)) + shift * rng.normal(size=(count, width))[site]
    values[:, :10] += signal * y[:, None]
    return site, frame(values, y)


def site_column(rng, site):
    names = ["site", "Centre", "scanner", "plate_no", "BatchID", "study", "Zentrum", "hospital"]
    if rng.random() < 0.15:
        return {"where": [f"batch {k}" for k in site]}
    return {pick(rng, names): pick(rng, [PLACES[site], site + 1, 101 + 7 * site])}


def sites(rng, leaning=None, **more):
    site, table = at_sites(rng, leaning or pick(rng, [0.65, 0.75, 0.85]), **more)
    return table.assign(**site_column(rng, site))


def hidden_sites(rng):
    table = sites(rng).assign(id=[f"k{i}" for i in range(80)])
    name = table.columns[-2]
    if rng.random() < 0.5:
        return table, {"ignore": name}
    return table.drop(columns=[name, "y"]), {"labels": table[["id", "y", name]]}


def sites_in_ids(rng):
    site, table = at_sites(rng, pick(rng, [0.7, 0.85]))
    within = pd.Series(site).groupby(site).cumcount() + 1
    form = pick(rng, ["{0:02}-{1:03}", "{2}_{3:07}", "{2}{1}", "{0}{1:03}", "{0:03}_S_{3}"])
    parts = zip(site + 1, within, PLACES[site], 5000 + rng.permutation(80), strict=True)
    return table.assign(subject_id=[form.format(*part) for part in parts])


def sites_held_out(rng):
    site, table = at_sites(rng, 0.8, count=pick(rng, [4, 8]))
    table.iloc[:, :10] += pick(rng, [0, 1]) * (site % 2)[:, None]  # sites of one mix are alike
    return table.assign(site=PLACES[site]), {"hold_out": "site"}


def one_class_sites(rng):
    return sites(rng, pick(rng, [0.98, 1.0]))


def recruited(rng):
    days = np.sort(rng.choice(2000, 60, replace=False))
    when = pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D")
    forms = ["%Y-%m", "%b-%y", "%B %Y", "%m/%Y", "%d %b %Y", "%d%b%Y", "%Y%m%d", "%d%m%Y", "%Y"]
    forms += ["%Y%m", "%Y-W%W", "%b %d, %Y", "%d.%m.%y"]
    columns = [{pick(rng, ["when", "collected", "v1"]): when.strftime(form)} for form in forms]
    columns += [
        {"wave": when.to_period("Q").astype(str)},
        {"stamp": (when - pd.Timestamp(0)).total_seconds()},
        {"visit date": days + 42005},
        {"v1": 2015 + days / 365},
        {"enrolment_day": days},
        {"injection order": np.arange(60) * 2 + rng.integers(2, size=60)},
        {"freezer": 3000 + days},
    ]
    table = frame(rng.normal(size=(60, 10)), np.arange(60) // 30, **pick(rng, columns))
    return shuffled(table, rng)


def followed(rng):
    event, end = rng.exponential(900, 100), rng.uniform(300, 1800, 100)
    names = ["time", "futime", "OS_MONTHS", "days_to_last_followup", "Follow-up (y)", "PFS.time"]
    names += ["rfstime", "survival", "Survival time", "months"]
    label = pick(rng, ["status", "DEATH_EVENT", "relapse", "vital_status"])
    table = frame(rng.normal(size=(100, 6)), event < end, **{pick(rng, names): np.fmin(event, end)})
    return table.rename(columns={"y": label}), {"label": label}


def rated(rng):
    n = pick(rng, [50, 100, 200])
    y = np.arange(n) % 2
    said = y.copy()
    said[rng.choice(n, pick(rng, [0, 1, n // 50]), replace=False)] ^= 1
    grade = np.where(said, rng.integers(1, 4, n), 0)
    words = np.array(["none", "mild", "moderate", "severe"])
    wider = np.where(said, grade + 2, rng.integers(1, 3, n))
    rating = pick(rng, [grade, grade / 2, words[grade], said, wider])
    return frame(rng.normal(size=(n, 6)), y, **{pick(rng, ["CDR", "rating", "q7"]): rating})


def gaps_in_code(rng):
    y = np.arange(80) % 2
    column, codes = pick(
        rng,
        [
            (rng.normal(10, 1, 80), [-999, -99, -9, -1, 999, 9999, 99, 999.9]),
            (rng.normal(0, 1, 80), [-999, -9999, 999, -99]),
            (rng.integers(20, 80, 80), [-1, -9, 999, 888]),
            (rng.integers(1, 6, 80), [9, 99, -9, 88]),
            (rng.choice(["yes", "no"], 80), ["unknown", "Not recorded", "-", "missing", "-999"]),
        ],
    )
    absent = rng.random(80) < np.where(y, 0.6, 0.03)
    cells = [pick(rng, codes)] * 80
    return frame(rng.normal(size=(80, 4)), y, m=np.where(absent, cells, column))


FAULTS = {
    "families": families,
    "families with discordant rows": lambda rng: families(rng, 0.1),
    "families of named subjects": families_of_subjects,
    "two eyes, inside IDs": eyes,
    "visits, inside IDs": visits_in_ids,
    "many trials of each subject": many_trials,
    "matched pairs": pairs,
    "sites that go with the class": sites,
    "the same, ignored or beside the labels": hidden_sites,
    "the same, inside IDs": sites_in_ids,
    "the same, held out": sites_held_out,
    "sites that fix the class": one_class_sites,
    "dates and the order of recruitment": recruited,
    "follow-up time": followed,
    "a rating that defines the label": rated,
    "missing-value codes in one class": gaps_in_code,
}


def size(rng):
    n = pick(rng, [12, 20, 40, 100, 300])
    return n, np.arange(n) % 2, pick(rng, [3, 10, 30, 300])


def likert(rng):
    n, y, width = size(rng)
    trait = rng.normal(size=(n, 1)) + y[:, None]
    top = pick(rng, [4, 5, 7, 10])
    return frame(
        np.clip(np.rint(top / 2 + top / 5 * (trait + rng.normal(size=(n, width)))), 1, top), y
    )


def genotypes(rng):
    _, y, width = size(rng)
    doses = rng.binomial(2, rng.uniform(0.1, 0.5, width * 5) + 0.1 * y[:, None])
    return frame(pick(rng, [doses, doses - 1, np.array(["AA", "AG", "GG"])[doses]]), y)


def ranks(rng):
    n, y, width = size(rng)
    table = pd.DataFrame(rng.normal(size=(n, width)) + y[:, None])
    chosen = table.columns[pick(rng, [slice(None), slice(1, 2), slice(0, 2)])]
    table[chosen] = table[chosen].rank()
    return frame(table, y)


def counts(rng):
    n, y, width = size(rng)
    means = np.exp(rng.normal(3, 2, width * 3) + rng.normal(0, 0.4, (n, 1)))
    means = means * np.exp(rng.normal(0, 0.5, width * 3) * y[:, None])
    return frame(rng.negative_binomial(3, 3 / (3 + means)), y)


def clinical(rng):
    n, y, _ = size(rng)
    age = rng.integers(40, 90, n)
    return pd.DataFrame(
        {
            "patient_id": [f"{'CP'[k]}{i:03}" for i, k in enumerate(y)],
            "age": age,
            "sex": rng.choice(["F", "M"], n),
            "tumour site": rng.choice(["colon", "rectum"], n),
            "family history": rng.integers(0, 2, n),
            "household": rng.integers(1, 6, n),
            "years in hospital": rng.integers(0, 4, n),
            "LV ID": np.rint(rng.normal(48 + 4 * y, 5)),
            "MMSE": np.minimum(30, np.rint(rng.normal(29 - 5 * y - age / 40, 2))),
            "systolic": 5 * np.rint(rng.normal(18 + age / 8, 2)),
            "reaction time": rng.normal(400 + 50 * y + 2 * age, 50).round(),
            "platelets": rng.normal(200_000 + pick(rng, [0, 1, 2, 3]) * 40_000 * y, 40_000).round(),
            "marker": np.where(rng.random(n) < 0.1, np.nan, rng.normal(pick(rng, [0, 2, 6]) * y)),
            "y": y,
        }
    )


def in_order(rng):
    table = pick(rng, [clinical, clinical, counts, likert, ranks])(rng)
    by = pick(rng, table.columns[1:-1])
    return table.sort_values(pick(rng, [["y"], ["y", by], [by]])).reset_index(drop=True)


CLEAN = {
    "Likert items": likert,
    "genotypes": genotypes,
    "ranks": ranks,
    "counts": counts,
    "clinical tables": clinical,
    "sorted files": in_order,
}
