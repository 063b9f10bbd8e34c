import subprocess
import sys
from pathlib import Path


def test_nothing_is_lost_and_no_trainer_is_left_when_the_process_is_killed():
    script = Path(__file__).parents[2] / "benchmarks" / "kill.py"
    output = subprocess.check_output([sys.executable, script, "6"], text=True)
    assert output.startswith("6 kills")
    assert output.endswith("nothing lost\n")
