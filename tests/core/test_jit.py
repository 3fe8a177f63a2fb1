import os
import subprocess
import sys

import rfduel
from tests.support import command


def test_a_cached_kernel_follows_a_change_in_another_file(tmp_path):
    header = "from rfduel.core.jit import kernel\n"
    (tmp_path / "caller.py").write_text(f"{header}from callee import f\n@kernel\ndef g():\n    return f()\n")
    for value in (1, 22):
        (tmp_path / "callee.py").write_text(f"{header}@kernel\ndef f():\n    return {value}\n")
        assert (
            int(
                subprocess.check_output(
                    [sys.executable, "-c", "import caller; print(caller.g())"], cwd=tmp_path
                )
            )
            == value
        )


def test_the_run_that_compiles_has_the_same_bits_as_those_that_load(tmp_path):
    words = ["run", "secrecy", "--backend", "iq", "--inline", "--slots", 20, "--out"]
    for run in ("first", "next"):
        command(*words, tmp_path / run, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
    assert rfduel.open_run(tmp_path / "first").slots.equals(rfduel.open_run(tmp_path / "next").slots)
