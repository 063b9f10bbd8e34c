import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def run_wanting_python_9(folder):
    shutil.copy(Path(__file__).parents[1] / "run.py", folder)
    (folder / ".python-version").write_text("9.9\n")
    command = [sys.executable, folder / "run.py", "status", "my faces"]
    environment = os.environ | {"PATH": str(folder)}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_a_missing_python_is_named_and_nothing_is_installed(tmp_path):
    result = run_wanting_python_9(tmp_path)
    assert result.returncode == 1
    assert "needs Python 9.9" in result.stderr
    assert not (tmp_path / ".venv-run").exists()


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Python is a shell script")
def test_the_command_is_handed_to_the_wanted_python(tmp_path):
    stand_in = tmp_path / "python9.9"
    stand_in.write_text(
        '#!/bin/sh\n[ "$1" = -c ] && printf %s "$0" && exit\necho "$2,$3"; exit 7\n'
    )
    stand_in.chmod(0o755)
    result = run_wanting_python_9(tmp_path)
    assert (result.returncode, result.stdout) == (7, "status,my faces\n")
