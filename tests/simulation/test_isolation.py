import os
import shlex
import sys
import time

import pytest

from rdd_core.errors import InputError
from rdd_core.simulation.isolation import Isolated
from rdd_core.simulation.simulators import Command, Named, _answer


def outcomes(simulator, *designs, timeout=30):
    isolated = Isolated(simulator, timeout)
    try:
        return [isolated(design) for design in designs]
    finally:
        isolated.close()


def test_errors_crashes_and_hangs_cost_one_call_each():
    def moody(design):
        print("chatter")
        if design["x"] == 1:
            os._exit(7)
        time.sleep(60 * (design["x"] == 2))
        return {"y": 12 / design["x"], "mesh": "fine", "z": float("nan")}

    found = outcomes(moody, *({"x": x} for x in (0, 1, 2, 3)), timeout=1)

    assert [outcome.failure for outcome in found] == [
        "ZeroDivisionError: division by zero",
        "crashed (status 7)",
        "timed out after 1 s",
        "",
    ]
    assert found[3].values == {"y": 4}


def test_a_command_gets_the_design_as_json_and_as_plain_arguments(tmp_path):
    (tmp_path / "solver.py").write_text(
        "import json, sys\n"
        "x = json.load(sys.stdin)['x']\n"
        "print('meshing')\n"
        "sys.exit('diverged') if x < 0 else print(json.dumps({'y': x + len(sys.argv[1])}))\n"
    )
    command = Command(f"{shlex.quote(sys.executable)} solver.py {{name}}", tmp_path)
    good, bad = outcomes(command, {"x": 1, "name": "a b; $c"}, {"x": -1, "name": ""})

    assert good.values == {"y": 8}
    assert bad.failure == "exit status 1: diverged"


@pytest.mark.parametrize(
    ("printed", "value"),
    [(".5", 0.5), ("+1.5e-3", 0.0015), ("1.5D-03", 0.0015), ("0.1-100", 1e-101), ("2.", 2)],
)
def test_a_command_may_print_numbers_as_c_and_fortran_do(printed, value):
    assert _answer(f"step 1\n  {printed}\n") == value
    assert _answer(f'{{"cd 01": {printed}, "cl": -nan}}') == {"cd 01": value, "cl": None}


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")
def test_a_command_is_done_though_a_child_of_it_lives_on():
    assert outcomes(Command("sh -c 'sleep 600 & echo 1.5'"), {})[0].values == {"": 1.5}


def test_a_time_out_also_ends_what_the_command_started(tmp_path):
    script = "import time; time.sleep(1); open('late', 'w')"
    command = Command(shlex.join([sys.executable, "-c", script]), tmp_path)

    assert outcomes(command, {}, timeout=0.4)[0].failure == "timed out after 0.4 s"
    time.sleep(1.2)
    assert not (tmp_path / "late").exists()


def test_a_simulator_that_cannot_start_is_refused(tmp_path):
    (tmp_path / "mine.py").write_text("def area(design): return design['x'] ** 2")

    assert outcomes(Named("mine:area", tmp_path), {"x": 3})[0].values == {"": 9}
    with pytest.raises(InputError, match=r"mine\.py has no 'volume'"):
        outcomes(Named("mine.py:volume", tmp_path), {})
    with pytest.raises(InputError, match="no program 'no-such-solver'"):
        outcomes(Command("no-such-solver -x"), {})
