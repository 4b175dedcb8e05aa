"""Imports point one way: pages and commands → workflow → domains → search → diffusion."""

import ast

import pytest

from rdd_core.runtime.storage import ROOT

DOMAINS = ("rdd_core.airfoil", "rdd_core.hull")


def imports(pattern):
    """(file, module) for every absolute import in the files."""
    paths = list(ROOT.glob(pattern))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((path.name, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("package", ["diffusion", "search"])
def test_diffusion_and_search_know_only_tensors(package):
    allowed = {"runtime", "errors", "diffusion", package}
    used = {
        m.split(".")[1] for _, m in imports(f"rdd_core/{package}/*.py") if m.startswith("rdd_core")
    }
    assert used <= allowed


def test_only_the_launcher_imports_streamlit():
    assert {f for f, m in imports("rdd_core/**/*.py") if m.startswith("streamlit")} == {
        "launcher.py"
    }


GENERAL = (
    "cli",
    "workflow",
    "reports",
    "problems",
    "method",
    "results",
    "formats",
    "runtime",
    "plots",
)


@pytest.mark.parametrize(
    "pattern", ["pages/**/*.py", "rdd_core/*.py", *(f"rdd_core/{name}/*.py" for name in GENERAL)]
)
def test_general_code_imports_no_domain(pattern):
    assert not [(f, m) for f, m in imports(pattern) if m.startswith(DOMAINS)]
