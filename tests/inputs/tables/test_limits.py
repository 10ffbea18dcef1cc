"""Past a limit the refusal is clear, and needs little memory or time."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from inputs.tables.table_support import load, noise

import fewcase
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.inputs.tables import limits
from fewcase.inputs.tables.rows import read_rows

# Reads each file in turn, with 400 MB more than the imports took and 30 s of processor time.
CAPPED = """
import resource, sys
from pathlib import Path
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases
from fewcase.core.errors import InputError

data = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (data + 400 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        load_cases(path, FitOptions(label="y"))
    except InputError as error:
        print(Path(path).name, error)
"""


def packed(path, head, part, times):
    """Gzip members may follow each other, so a huge file takes no time to write."""
    path.write_bytes(gzip.compress(head) + gzip.compress(part) * times)


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the cap on memory needs Linux")
    folder = tmp_path_factory.mktemp("limits")
    packed(folder / "bytes.csv.gz", b"x,y\n", b"1,A\n" * 2**20, 1000)
    packed(folder / "rows.csv.gz", b"x,y\n", b"1,A\n" * 2**20, 5)
    packed(folder / "columns.csv.gz", b"y", b",1" * 2**20, 10)
    packed(folder / "cells.csv.gz", b"", (b"1," * 999 + b"1\n") * 1000, 51)
    packed(folder / "ragged.csv.gz", b"1," * 900_000 + b"y\n", b"1,A\n" * 1000, 100)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save(folder / "corner.xlsx")
    book = openpyxl.Workbook()  # past the limit, but within calamine's own
    book.active["A1"], book.active["CA1048576"] = "y", 1
    book.save(folder / "bottom.xlsx")
    with (
        zipfile.ZipFile(folder / "bytes.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings.xml", "w") as member,
    ):
        member.writelines(bytes(10**7) for _ in range(51))
    pd.DataFrame({"y": np.zeros(5_000_000, bool)}).to_parquet(folder / "rows.parquet")
    attributes = "".join(f"@attribute x{j} numeric\n" for j in range(10_000))
    (folder / "cells.arff").write_text(f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 100_000)
    command = [sys.executable, "-c", CAPPED, *map(str, folder.iterdir())]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(line.split(" ", 1) for line in done.stdout.splitlines())


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("bytes.csv.gz", "500 MB"),
        ("bytes.xlsx", "500 MB"),
        ("rows.csv.gz", "200,000"),
        ("rows.parquet", "200,000"),
        ("columns.csv.gz", "1,000,000"),
        ("cells.csv.gz", "50,000,000"),
        ("cells.arff", "50,000,000"),
        ("ragged.csv.gz", "50,000,000"),
        ("corner.xlsx", "50,000,000"),
        ("bottom.xlsx", "50,000,000"),
    ],
)
def test_a_file_past_a_limit_is_refused_under_a_cap(refusals, name, limit):
    assert f"the limit of {limit}." in refusals[name]


def test_the_limit_on_rows_is_exact():
    table = noise(limits.MOST_ROWS + 1, 1)[["x0"]]
    assert len(read_rows(table[1:], TableOptions()).table) == limits.MOST_ROWS
    with pytest.raises(InputError, match="more rows than the limit"):
        read_rows(table, TableOptions())


def test_too_many_classes_or_permutations_are_refused():
    with pytest.raises(InputError, match="limit is 100 classes"):
        load(noise(303).assign(diagnosis=np.arange(303) // 3))
    with pytest.raises(InputError, match="from 0 to 100,000"):
        fewcase.study(noise(), "diagnosis", permutations=100_001)
