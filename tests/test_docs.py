"""The docs' examples run, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    text = "".join(code for language, code in BLOCK.findall(page.read_text()) if language in ("sh", "python"))
    words = {"soapysdr": "soapy|rfduel ether|virtual_ether|calibrate", "gnuradio": "gnuradio|grcc"}
    needs = [tool for tool, pattern in words.items() if re.search(pattern, text)]
    return [pytest.param(page, id=page.stem, marks=pytest.mark.needs(*needs))] if text else []


@pytest.mark.parametrize("page", [case for page in PAGES for case in examples(page)])
def test_examples_run_in_order(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in BLOCK.findall(page.read_text()):
        if named := re.match(r"# ([\w-]+\.(py|toml))\n", code):
            (tmp_path / named[1]).write_text(code)
        elif language in ("sh", "python"):
            words = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
            done = subprocess.run(
                words, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=280
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
