"""Every name, argument, command and flag that was released is still there."""

import json

import pytest
from conftest import ROOT

from tools import interface

RELEASED = json.loads((ROOT / "tests/fixtures/released-interface.json").read_text("utf-8"))
# Their defaults are now None, which leaves the choice to the data. The changelog says how to upgrade.
NOW_INFERRED = {"directed", "edge_weights", "geometry", "reverse"}


def breaks(old, new):
    "What a caller of the `old` parameters would trip over."
    required = {each[0] for each in old if each[2] is None}
    new = [[*each[:2], None] if each[0] in required else each for each in new]  # it may gain a default
    defaults = {each[0]: each[2] for each in old if each[0] in NOW_INFERRED}
    new = [
        [*each[:2], defaults[each[0]]] if each[0] in defaults and each[2] == "None" else each for each in new
    ]
    positional = [each for each in old if each[1] != "KEYWORD_ONLY"]
    found = [each[0] for place, each in enumerate(positional) if new[place : place + 1] != [each]]
    found += [each[0] for each in old[len(positional) :] if each not in new]
    return found + [each[0] for each in new if each not in old and each[2] is None and "VAR" not in each[1]]


def test_names_and_signatures():
    now, old = interface.names(), {name: value for name, value in RELEASED.items() if "." in name}
    assert len(old) > 150 and set(old) - set(now) == set()
    assert {name: found for name in old if (found := breaks(old[name], now[name]))} == {}


def test_commands_and_flags():
    now = interface.commands()
    for command in (name for name in RELEASED if "." not in name):
        assert set(RELEASED[command]) <= set(now[command]), command


A, B, C = (
    ["a", "POSITIONAL_OR_KEYWORD", None],
    ["b", "POSITIONAL_OR_KEYWORD", "1"],
    ["c", "KEYWORD_ONLY", "2"],
)


@pytest.mark.parametrize(
    ("new", "broken"),
    [
        ([A, B, ["d", "KEYWORD_ONLY", "0"], C], []),
        ([[*A[:2], "0"], B, C], []),
        ([B, A, C], ["a", "b"]),
        ([A, B], ["c"]),
        ([A, [*B[:2], "5"], C], ["b"]),
        ([A, B, C, ["d", "KEYWORD_ONLY", None]], ["d"]),
    ],
)
def test_the_check_sees_a_break(new, broken):
    assert breaks([A, B, C], new) == broken
