"""The files that `--out` writes."""

from collections.abc import Collection
from pathlib import Path

from fewcase.outcome import Study
from fewcase.report import brain
from fewcase.report.figures import rendered
from fewcase.report.page import page
from fewcase.report.predictions import predictions_frame
from fewcase.report.spreadsheet import as_csv
from fewcase.report.study import sections


def study_files(study: Study, command: str | None) -> dict[str, bytes]:
    parts = sections(study)
    charts = [chart for part in parts for chart in part.figures]
    drawn = {chart.name: rendered(chart.draw, "svg", chart.size) for chart in charts}
    return {
        "report.html": page(study, parts, drawn, command).encode(),
        "study.json": f"{study.to_json()}\n".encode(),
        "predictions.csv": as_csv(predictions_frame(study)).encode(),
        **{f"{name}.svg": content for name, content in drawn.items()},
        **(brain.files(study.brain) if study.brain else {}),
    }


def left_behind(folder: Path, written: Collection[str]) -> list[str]:
    """Figures and maps that could be taken for this study's. They are not ours to delete."""
    found = (
        path.name for kind in ("*.svg", "*.nii.gz", "regions.csv") for path in folder.glob(kind)
    )
    return sorted(name for name in found if name not in written)
