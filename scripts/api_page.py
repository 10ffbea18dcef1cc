"""Write docs/api.md from the docstrings, below its introduction: `python scripts/api_page.py`."""

import inspect
import re
from pathlib import Path

import fewcase
from fewcase.jobs.predict import FittedModel

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
MARK = "<!-- The rest is written from the docstrings by scripts/api_page.py. -->\n"
FIRST = ["study", "fit", "load", "FittedModel.predict", "FittedModel.score", "evaluate"]


def public():
    """Everything that the page describes, by name: the jobs, other functions, then classes."""
    found = {name: getattr(fewcase, name) for name in fewcase.__all__ if name.isidentifier()}
    found = {name: item for name, item in found.items() if not inspect.ismodule(item)}
    found |= {f"FittedModel.{name}": getattr(FittedModel, name) for name in ("predict", "score")}
    others = sorted(found.keys() - FIRST, key=lambda name: (name[0].isupper(), name))
    return {name: found[name] for name in FIRST + others}


def parts(item):
    """A NumPy-style docstring's opening text, and its sections by heading."""
    opening, *rest = re.split(r"^(\w+)\n-{3,}\n", inspect.cleandoc(item.__doc__), flags=re.M)
    return opening.strip(), dict(zip(rest[::2], map(str.strip, rest[1::2]), strict=True))


def entries(section):
    """Each entry's names, type and description."""
    for head, body in re.findall(r"^(\S.*)((?:\n +.*)*)", section, re.M):
        names, _, kind = head.partition(" : ")
        yield names, kind, " ".join(body.split())


def call(name, item):
    """The parameters that may be given by position."""
    if inspect.isclass(item) and issubclass(item, Exception):
        return name
    every = [each for each in inspect.signature(item).parameters.values() if each.name != "self"]
    shown = [str(p.replace(annotation=p.empty)) for p in every if p.kind != p.KEYWORD_ONLY]
    return f"{name}({', '.join(shown + ['...'] * (len(shown) < len(every)))})"


def described(name, item, of_study):
    opening, sections = parts(item)
    lines = [f"### `{name}`", "", f"`{call(name, item)}`", "", opening, ""]
    for heading in ("Parameters", "Attributes"):
        every = list(entries(sections.get(heading, "")))
        shared = [entry for entry in every if entry in of_study and name != "study"]
        if own := [entry for entry in every if entry not in shared]:
            lines += [f"| {heading[:-1]} | Type | Meaning |", "|---|---|---|"]
            for names, kind, text in own:
                cells = (f"`{names}`", kind.replace(" | ", " or "), text.replace("|", "\\|"))
                lines.append(f"| {' | '.join(cells)} |")
            lines.append("")
        if shared:
            lines += [f"As for `study`: {', '.join(f'`{entry[0]}`' for entry in shared)}.", ""]
    for kind, _, text in entries(sections.get("Returns", "")):
        lines += [f"Returns `{kind}`. {text}", ""]
    return "\n".join([*lines, "```pycon", sections["Examples"], "```", ""])


def page():
    of_study = list(entries(parts(fewcase.study)[1]["Parameters"]))
    sections = [described(name, item, of_study) for name, item in public().items()]
    return "\n".join([PAGE.read_text().partition(MARK)[0] + MARK, *sections])


if __name__ == "__main__":
    PAGE.write_text(page())
