"""The extension that lets a reader change an example and run on."""

import atexit
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

PRELUDE = (
    "import sympy as sp\nfrom numpy.testing import assert_allclose\nfrom spectral import exact\n"
)
FAILING = ["assert 1 == 2", "assert_allclose(1, 2, rtol=0.1)", "exact.prove(sp.eye(2), sp.ones(2))"]


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # a shell replaces it
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    shell.run_cell(f"{PRELUDE}%load_ext spectral.notebook").raise_error()
    # At exit each shell would search the whole session's memory for garbage.
    atexit.unregister(shell.atexit_operations)
    return shell


@pytest.mark.parametrize("check", FAILING)
def test_a_failed_check_is_quoted_and_the_cell_runs_on(shell, capsys, check):
    assert shell.run_cell(f"for _ in range(1):\n    {check}\nreached = True").success
    assert shell.user_ns["reached"]
    assert f"does not hold:\n    {check.removeprefix('assert ')}" in capsys.readouterr().out
    shell.run_cell("%unload_ext spectral.notebook")
    assert not shell.run_cell(check).success


def test_a_check_that_holds_is_silent_and_keeps_its_result(shell, capsys):
    shell.run_cell("assert 1 < 2\nfound = exact.prove(sp.eye(2) ** 2, sp.eye(2))").raise_error()
    assert shell.user_ns["found"].reach == "this instance" and not capsys.readouterr().out


def test_other_errors_and_expected_failures_are_still_raised(shell):
    assert isinstance(shell.run_cell("assert missing").error_in_exec, NameError)
    shell.run_cell(f"try:\n    {FAILING[2]}\nexcept exact.NotProved:\n    met = True")
    assert shell.user_ns["met"]
