"""Print the public interface as JSON. At a release, keep it as `tests/fixtures/released-interface.json`."""

import inspect
import json
import pkgutil
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import hilbert_nbdev
from hilbert_nbdev import cli

Parameters = list[list[str | None]]


def parameters(thing: Any) -> Parameters:
    "Each parameter's name, kind and default. Empty for what cannot be called, or only as a builtin."
    try:
        listed = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in listed
        if not each.name.startswith("_")
    ]


def members(kind: type) -> Iterator[tuple[str, Any]]:
    owners = [owner for owner in kind.__mro__ if owner.__module__.startswith("hilbert_nbdev")]
    names = {name for owner in owners for name in [*vars(owner), *inspect.get_annotations(owner)]}
    names |= {field.name for field in fields(kind)} if is_dataclass(kind) else set()
    for name in sorted(names):
        if not name.startswith("_") or name in ("__len__", "__call__", "_repr_html_"):
            yield name, getattr(kind, name, None)


def names() -> dict[str, Parameters]:
    found = {}
    modules = [module.name for module in pkgutil.walk_packages(hilbert_nbdev.__path__, "hilbert_nbdev.")]
    for module in map(import_module, ["hilbert_nbdev", *(name for name in modules if "._" not in name)]):
        for name in sorted(getattr(module, "__all__", ())):
            found[path := f"{module.__name__}.{name}"] = parameters(thing := getattr(module, name))
            if inspect.isclass(thing) and module is not hilbert_nbdev:
                found |= {f"{path}.{own}": parameters(member) for own, member in members(thing)}
    return found


def commands() -> dict[str, list[str]]:
    parser = inspect.getmodule(cli.parse).new_parser()  # type: ignore[union-attr]
    return {
        name: [flag for action in command._actions for flag in action.option_strings or [action.dest]]
        for name, command in parser._subparsers._group_actions[0].choices.items()
    }


if __name__ == "__main__":
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in (names() | commands()).items())
    print("{\n" + ",\n".join(lines) + "\n}")
