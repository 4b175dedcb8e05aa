"""The manual's examples run, and it names every metric."""

import re
import shlex

import pytest

from rdd_core import brief, registry
from rdd_core.cli.options import parser
from rdd_core.problems import briefing
from rdd_core.runtime.storage import ROOT


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


def test_the_python_example_meets_its_targets():
    names = {}
    exec(blocks("docs/commands.md", "python")[0], names)
    assert names["run"].table["feasible"][0] and len(names["files"]) == 3


def test_the_example_brief_is_valid():
    problem = briefing.as_problem(brief.from_toml(blocks("docs/briefs.md", "toml")[0].encode()))
    assert "stall_margin@loiter" in problem.columns


@pytest.mark.parametrize("line", blocks("docs/commands.md", "sh")[0].splitlines())
def test_the_example_commands_parse(line):
    assert parser().parse_args(shlex.split(line)[1:]).verb == line.split()[1]


@pytest.mark.parametrize("domain", registry.BUILT_IN)
def test_every_metric_is_documented(domain):
    text = (ROOT / "docs" / "briefs.md").read_text("utf-8")
    assert not [name for name in registry.find(domain).metrics if f"`{name}`" not in text]
