import importlib

import pytest

from rfduel.cli import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_each_summary_fits_the_list_of_commands(name):
    command = getattr(importlib.import_module(f"rfduel.cli.{name}"), name)
    assert len(command.__doc__.split("\n\n")[0]) < 55
