import subprocess
import sys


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
