"""The steps that we add to nbdev's as it turns notebooks into pages.

`pyproject.toml` lists them under `doc_procs`. nbdev imports them by name, so the repository's root must be on
PYTHONPATH. The Makefile puts it there.
"""

import ast
import re
from pathlib import Path
from typing import Any

from fastcore.nbio import mk_cell
from nbdev.process import Processor

# Longer code than this would push the next idea off the screen, or several screens down.
_MOST_LINES_IN_THE_BOOK, _MOST_LINES = 30, 120
_CHECKS_ARGUMENTS = re.compile(r"InputError|\.require\(|whole_number\(|positive_number\(|one_of\(")


def html_as_markdown(cell: dict[str, Any]) -> None:
    """Turn each HTML output of `cell` into Markdown that holds the same HTML.

    Quarto takes an HTML output for a widget, and loads two scripts for it from the internet. Ours are
    plain tables, which need neither.
    """
    for output in cell.get("outputs", []):
        if html := "".join(output.get("data", {}).get("text/html", "")):
            output["data"] = {"text/markdown": f"````{{=html}}\n{html}\n````"}


class Page(Processor):
    "Puts the idea first: imports and long code are folded, and docstrings are cut short."

    def begin(self) -> None:
        heading = self.nb.frontmatter_
        self.is_book = heading["title"][0].isdigit()
        self.is_tutorial = Path(self.nb.path_).parent.name == "tutorials"  # people paste all of its code
        # Quarto leaves a page's summary out of its index, so we repeat it where only the search looks.
        hidden = f'::: {{.content-visible when-format="html"}}\n[{heading["description"]}]{{.d-none}}\n:::'
        self.nb.cells.insert(1, mk_cell(hidden, "markdown"))

    def cell(self, cell: Any) -> None:
        if cell.cell_type != "code" or not cell.get("source", "").strip():
            return
        statements = cell.parsed_() or []
        is_exported = "export" in cell.directives_
        if statements and all(map(_only_imports, statements)) and not self.is_tutorial:
            _fold(cell, "The module's imports" if is_exported else "This page's imports")
        elif is_exported:
            code = _with_short_docstrings(cell.source)
            cell.source = f"#| classes: exported\n{code}"
            most_lines = _MOST_LINES_IN_THE_BOOK if self.is_book else _MOST_LINES
            if code.count("\n") >= most_lines or (self.is_book and _CHECKS_ARGUMENTS.search(code)):
                names = [each.name for each in statements if isinstance(each, ast.FunctionDef | ast.ClassDef)]
                _fold(cell, f"The code of {', '.join(names)}" if names else "The code")


def _fold(cell: Any, summary: str) -> None:
    escaped = summary.replace("_", "&#95;")  # or Markdown would take a pair of them for emphasis
    cell.source = f'#| code-fold: true\n#| code-summary: "{escaped}"\n{cell.source}'


def _only_imports(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):  # as under TYPE_CHECKING
        return all(map(_only_imports, statement.body + statement.orelse))
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _with_short_docstrings(code: str) -> str:
    "`code` without the sections of its NumPy-style docstrings, which the reference shows."
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and "\n---" in (ast.get_docstring(node) or ""):
            whole = ast.get_docstring(node, clean=False) or ""
            code = code.replace(whole, whole.partition("\n\n")[0])
    return code
