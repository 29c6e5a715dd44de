"""Read the public callables' signatures and docstrings, for the reference page and for the tests."""

import ast
import inspect
import re
import sys
import textwrap
from dataclasses import dataclass
from functools import cached_property
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from docstring_parser.numpydoc import NumpydocParser, Section

import hilbert_nbdev as hb

# These two sections are kept whole.
PARSER = NumpydocParser()
PARSER.add_section(Section("Returns", "Returns"))
PARSER.add_section(Section("Examples", "Examples"))


def public() -> dict[str, Any]:
    "Each public function and class, by what follows `hb.` in its name."
    found = {}
    for name in hb.__all__:
        if inspect.ismodule(thing := getattr(hb, name)):
            found |= {f"{name}.{own}": getattr(thing, own) for own in thing.__all__}
        elif callable(thing):
            found[name] = thing
    return found


def _our_bases(kind: type) -> list[type]:
    "The class and its bases from the same package, the most basic first."
    package = kind.__module__.partition(".")[0]
    return [base for base in reversed(kind.__mro__) if base.__module__.partition(".")[0] == package]


def members(kind: type) -> dict[str, Any]:
    "The public methods and properties that we wrote for a class or its bases."
    found = {}
    for name, member in (item for base in _our_bases(kind) for item in vars(base).items()):
        member = getattr(member, "__func__", member)
        if name[0] != "_" and (inspect.isfunction(member) or isinstance(member, property | cached_property)):
            found[name] = member
    return found


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _spelled(annotation: ast.expr, module: str) -> str:
    "The annotation as written, but with each alias that stands for choices, or for `Any`, replaced."

    def meaning(name: re.Match[str]) -> str:
        options = _alternatives(vars(sys.modules[module]).get(name[0]))
        if any(option is Any or get_origin(option) is Literal for option in options):
            text = " | ".join(map(inspect.formatannotation, options)).replace("NoneType", "None")
            return re.sub(r"(?<![\w'])(\w+\.)+", "", text)
        return name[0]

    text = str(annotation.value) if isinstance(annotation, ast.Constant) else ast.unparse(annotation)
    return re.sub(r"(?<![\w.'])\w+", meaning, text)


def _types(thing: Any) -> dict[str, str]:
    "The annotations, read from the source: many name a library that is imported only for type checkers."
    found = {}
    for owner in _our_bases(thing) if inspect.isclass(thing) else [inspect.unwrap(thing)]:
        top = ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0]
        written = {}
        for node in top.body if inspect.isclass(owner) else [top]:
            if isinstance(node, ast.AnnAssign):
                written[node.target.id] = node.annotation
            elif isinstance(node, ast.FunctionDef) and (node is top or node.name == "__init__"):
                written |= {
                    arg.arg: arg.annotation for arg in ast.walk(node.args) if isinstance(arg, ast.arg)
                }
        written["return"] = getattr(top, "returns", None)
        found |= {name: _spelled(node, owner.__module__) for name, node in written.items() if node}
    return found


def _parameters(thing: Any) -> list[inspect.Parameter]:
    if inspect.isclass(thing) and not any({"__init__", "__new__"} & set(vars(b)) for b in _our_bases(thing)):
        return []
    listed = inspect.signature(thing).parameters.values()
    return [each for each in listed if each.name not in ("self", "cls") and each.name[0] != "_"]


@dataclass(frozen=True)
class Documentation:
    text: str  # all that comes before the first section
    parameters: list[inspect.Parameter]
    types: dict[str, str]  # of parameters, of fields and of "return"
    described: dict[str, dict[str, str]]  # under "Parameters" and under "Attributes", by each entry's heading
    sections: dict[str, str]  # the others, such as "Returns" and "Examples"


def names_in(heading: str) -> list[str]:
    "The names that an entry such as `p, q` or `**options` describes."
    return re.findall(r"\w+", heading)


def documentation(thing: Any) -> Documentation:
    "What the signature and the thing's own docstring say."
    thing = (
        thing.fget
        if isinstance(thing, property)
        else thing.func
        if isinstance(thing, cached_property)
        else thing
    )
    text = thing.__doc__ or ""
    if inspect.isclass(thing) and text.startswith(f"{thing.__name__}("):
        text = ""  # made up by Python, for a dataclass or a named tuple
    parsed, described, sections = PARSER.parse(text), {"Parameters": {}, "Attributes": {}}, {}
    for item in parsed.meta:
        if title := {"param": "Parameters", "attribute": "Attributes"}.get(item.args[0]):
            described[title][item.arg_name] = item.description or ""
        else:
            title, body = item.args[0].capitalize(), " ".join([*item.args[1:], item.description or ""])
            sections[title] = f"{sections.get(title, '')}\n\n{body}".strip()
    # The signature gives the result's type, so drop a first line that stands alone, or above an indented one.
    sections["Returns"] = re.sub(r"\A(\S+\Z|.+\n +)", "", sections.get("Returns", ""))
    gap = "\n\n" if parsed.blank_after_short_description else "\n"
    text = gap.join(filter(None, [parsed.short_description, parsed.long_description]))
    return Documentation(text, _parameters(thing), _types(thing), described, sections)
