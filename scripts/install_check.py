"""Install fewcase as users do, outside the checkout, and run the demo.

    python scripts/install_check.py [PYTHON ...]

Each interpreter gets a wheel; the first also gets a git URL of the last commit, and the lowest
dependency versions that pyproject.toml declares. The demo runs with sockets forbidden, and with
Numba unable to keep its cache in the package, as in a read-only install.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NO_NETWORK = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        raise SystemExit(f"The demo used the network: {event}")

sys.addaudithook(refuse)
from fewcase.cli.main import main
main()
"""


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode != status:
        raise SystemExit(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done


def check(title, python, requirements):
    with tempfile.TemporaryDirectory() as folder:
        programs = Path(folder, "venv", "bin")
        run(python, "-m", "venv", programs.parent)
        run(programs / "pip", "install", "--no-compile", *requirements)
        # A file in the place of each cache folder stops even root from writing there.
        for module in list(programs.parent.glob("lib/*/site-packages/fewcase/**/__init__.py")):
            module.with_name("__pycache__").touch()
        here = {"cwd": folder, "env": {**os.environ, "HOME": folder}}
        demo = run(programs / "python", "-c", NO_NETWORK, "demo", **here)
        assert "60 cases" in demo.stdout
        assert Path(folder, "fewcase-demo", "report.html").exists()
        Path(folder, "t.csv").write_text(
            "file,y\n" + "".join(f"{i}.edf,{i % 2}\n" for i in range(8))
        )
        for option, extra in (("--images", "brain"), ("--eeg", "eeg")):
            study = programs / "fewcase", "study", "t.csv", "--label", "y", option, "file"
            assert f".[{extra}]" in run(*study, status=2, **here).stderr
        print(f"{title}, {run(python, '--version').stdout.strip()}: passed", flush=True)


if __name__ == "__main__":
    pythons = sys.argv[1:] or [sys.executable]
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    with tempfile.TemporaryDirectory() as built:
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", built, ROOT)
        (wheel,) = Path(built).glob("*.whl")
        lowest = [requirement.replace(">=", "==") for requirement in declared]
        check("Lowest versions", pythons[0], [wheel, *lowest])
        check("Git URL", pythons[0], [f"git+{ROOT.as_uri()}"])
        for python in pythons:
            check("Wheel", python, [wheel])
