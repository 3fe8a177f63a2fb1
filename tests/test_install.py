"""Each way of installing gives a whole package, which runs from any folder without the radio libraries."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import strict_json

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=280, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def package_files(folder):
    walk = os.walk(folder / "rfduel", followlinks=True)
    paths = (Path(parent, name) for parent, _, names in walk if "__pycache__" not in parent for name in names)
    return {path.relative_to(folder) for path in paths}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The work tree as a repository of its own, so that builds leave nothing in this one."""
    folder = tmp_path_factory.mktemp("source")
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
        call("git", *words, cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_runs_both_games(source, tmp_path, way):
    target, requirement = tmp_path / "site", f"git+file://{source}"
    if way == "wheel":
        call(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source)
        (requirement,) = tmp_path.glob("*.whl")
    call(*PIP, "install", *OFFLINE, "--no-compile", "--target", target, requirement)
    assert package_files(target) == package_files(source)

    # The copy and the libraries only: -S leaves out the editable install.
    absent = tmp_path / "absent"
    absent.mkdir()
    for module in ("SoapySDR", "gnuradio"):
        (absent / f"{module}.py").write_text("raise SystemExit('the core must not import this')")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, (target, absent, sysconfig.get_path("purelib"))))
    }
    python = [sys.executable, "-S"]
    assert call(
        *python, "-c", "import rfduel; print(rfduel.__file__)", env=environment, cwd=tmp_path
    ).startswith(str(target))
    for game in ("hopping", "secrecy"):
        words = [*python, target / "bin" / "rfduel", "run", game, "--slots", 50, "--json"]
        inline = ["--inline"] * (way == "git")
        assert strict_json(call(*words, *inline, env=environment, cwd=tmp_path))["status"] == "complete"
