"""Every public callable says what it takes and gives, with an example that runs."""

import ast
import doctest
import inspect
import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch

import hilbert_nbdev as hb
from tools.docstrings import documentation, members, names_in, public

PUBLIC = public()
MEMBERS = {}  # each once, under the first class that has it
for owner, kind in PUBLIC.items():
    for key, member in members(kind).items() if inspect.isclass(kind) else ():
        MEMBERS.setdefault(member, f"{owner}.{key}")
EVERYTHING = PUBLIC | {name: member for member, name in MEMBERS.items()}


def is_any(node):
    "Whether an annotation is `Any`, or has it as an alternative or as the items of a tuple or list."
    match node:
        case ast.BinOp(left=left, right=right):
            return is_any(left) or is_any(right)
        case ast.Tuple(elts=items):
            return any(map(is_any, items))
        case ast.Subscript(value=ast.Name(id="tuple" | "list" | "Optional" | "Union"), slice=inside):
            return is_any(inside)
    return ast.unparse(node) in ("Any", "typing.Any")


def choices(annotation):
    return [
        c for listed in re.findall(r"Literal\[(.*?)\]", annotation) for c in re.findall("'(.*?)'", listed)
    ]


def is_attribute(kind, name):
    sources = (
        inspect.getsource(base) for base in kind.__mro__ if base.__module__.startswith("hilbert_nbdev")
    )
    return hasattr(kind, name) or any(re.search(rf"self\.{name}\b", source) for source in sources)


def faults(thing, is_member=False):
    doc = documentation(thing)
    given, kept = (
        {name: text for heading, text in entries.items() for name in names_in(heading)}
        for entries in doc.described.values()
    )
    names, is_class = [each.name for each in doc.parameters], inspect.isclass(thing)
    described = kept | given if is_class else given
    if not doc.text:
        yield "no summary"
    yield from (f"{name} is not described" for name in names if not described.get(name))
    yield from (f"{name} is no parameter" for name in given if name not in names)
    for name in kept:
        if not (is_class and (name in doc.types or is_attribute(thing, name))):
            yield f"{name} is no attribute"
    for name in names:
        for choice in choices(doc.types.get(name, "")):
            if not re.search(rf"[`'\"]{re.escape(choice)}[`'\"]", described.get(name, "")):
                yield f"{name} does not name {choice}"
    for name in names if is_class else [*names, "return"]:
        may_be_either = (thing, name) == (hb.load, "return")  # callers must not have to test which they got
        if is_any(ast.parse(doc.types.get(name, "Any"), mode="eval").body) and not may_be_either:
            yield f"{name} has no real type"
    if names or not is_member:
        if doc.types.get("return", "None") != "None" and not doc.sections.get("Returns"):
            yield "no result"
        if ">>>" not in doc.sections.get("Examples", ""):
            yield "no example"


def failures(thing):
    "doctest's report on the examples; empty if they hold."
    test = doctest.DocTestParser().get_doctest(thing.__doc__ or "", {"hb": hb, "np": np}, "example", None, 0)
    report, flags = [], doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    tried = any(not example.options.get(doctest.SKIP) for example in test.examples)
    doctest.DocTestRunner(verbose=False, optionflags=flags).run(test, out=report.append)
    return "".join(report) if tried or thing is hb.reproduce else "Nothing ran."  # the study is too long


@pytest.mark.parametrize("name", EVERYTHING)
def test_the_docstring_is_complete(name):
    assert list(faults(EVERYTHING[name], is_member=name not in PUBLIC)) == []


@pytest.mark.parametrize(
    "name", [name for name, thing in EVERYTHING.items() if ">>>" in (thing.__doc__ or "")]
)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("Agg")
    with plt.rc_context(), torch.random.fork_rng(devices=[]):
        report = failures(EVERYTHING[name])
    plt.close("all")
    assert not report, report


def test_methods_and_properties_are_found_also_in_private_bases():
    assert {"ConvexBody.chord", "TreeEmbedding.coords", "nn.EmbeddingTable.from_embedding"} <= set(EVERYTHING)
    assert list(members(hb.nn.KLLoss)) == ["forward"] and "figures.disc" in PUBLIC


Side, Hidden = Literal["left", "right"], Any


def turn(angle: float, side: Side = "left") -> float:
    """Turn.

    Parameters
    ----------
    angle
        How far.
    side
        `left` or `right`.

    Returns
    -------
    float
        The heading.

    Examples
    --------
    >>> print(np.add(1, 2))
    3
    """


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ("Turn.", "", ["no summary"]),
        ("        How far.\n", "", ["angle is not described"]),
        ("angle", "radius", ["angle is not described", "radius is no parameter"]),
        (" or `right`", ", which is right", ["side does not name right"]),
        ("The heading.", "", ["no result"]),
        (">>> ", "", ["no example"]),
        (
            "    Returns",
            "    Attributes\n    ----------\n    size\n        Big.\n\n    Returns",
            ["size is no attribute"],
        ),
    ],
)
def test_the_check_sees_each_gap(monkeypatch, old, new, expected):
    monkeypatch.setattr(turn, "__doc__", turn.__doc__.replace(old, new))
    assert list(faults(turn)) == expected


def test_the_check_sees_a_wrong_example(monkeypatch):
    assert not failures(turn)
    monkeypatch.setattr(turn, "__doc__", turn.__doc__.replace("3", "4"))
    assert "Expected" in failures(turn)
    monkeypatch.setattr(turn, "__doc__", turn.__doc__.replace("2))", "2))  # doctest: +SKIP"))
    assert failures(turn) == "Nothing ran."


def test_the_check_sees_any_behind_an_alias():
    def vague(a: Any, b: Hidden, c: "Hidden | None", d, e: dict[str, Any]) -> tuple[int, Hidden]: ...

    assert [fault.split()[0] for fault in faults(vague) if "type" in fault] == ["a", "b", "c", "d", "return"]


@dataclass
class Record:
    size: int


class Row(NamedTuple):
    size: int


@pytest.mark.parametrize("kind", [Record, Row])
def test_a_docstring_that_python_made_up_does_not_count(kind):
    assert "size" in kind.__doc__
    assert list(faults(kind)) == ["no summary", "size is not described", "no example"]
