"""The examples in the source's docstrings."""

import doctest
import importlib
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = (
    Path(folder, name)
    for folder, _, names in os.walk(ROOT / "rfduel", followlinks=True)
    for name in names
    if name.endswith(".py")
)
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in SOURCES if ">>> " in path.read_text()
]


@pytest.mark.parametrize("name", sorted(MODULES))
def test_docstring_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert (failed, attempted > 0) == (0, True)
