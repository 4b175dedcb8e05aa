"""The package's public face."""

import inspect

import pytest

import rdd_core as rdd
from rdd_core.cli.options import parser
from rdd_core.workflow.options import VERBS


def test_every_public_name_is_listed_and_is_no_submodule():
    assert {*VERBS, "runs", "models", "Brief", "Run", "InputError"} <= {*rdd.__all__} <= {*dir(rdd)}
    assert all(callable(getattr(rdd, name)) for name in rdd.__all__)


@pytest.mark.parametrize("verb", VERBS)
def test_each_option_of_a_verb_is_in_its_signature_and_its_command(verb, capsys):
    with pytest.raises(SystemExit):
        parser().parse_args([verb, "--help"])
    shown, options = capsys.readouterr().out, VERBS[verb]
    assert options.described().keys() <= inspect.signature(getattr(rdd, verb)).parameters.keys()
    assert all(options.flag(name) in shown for name in options.described())
