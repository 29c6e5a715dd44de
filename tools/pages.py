"""Two steps that we add to nbdev's as it turns notebooks into pages.

`pyproject.toml` lists them under `doc_procs`. nbdev imports them by name, so the repository's root must be on
PYTHONPATH. The Makefile and the deploy workflow put it there.
"""

import ast
from typing import Any


def html_as_markdown(cell: dict[str, Any]) -> None:
    """Turn each HTML output of `cell` into Markdown that holds the same HTML.

    Quarto takes an HTML output for a widget, and loads two scripts for it from the internet. Ours are
    plain tables, which need neither.
    """
    for output in cell.get("outputs", []):
        if html := "".join(output.get("data", {}).get("text/html", "")):
            output["data"] = {"text/markdown": f"````{{=html}}\n{html}\n````"}


def mark_code(cell: Any) -> None:
    "Fold `cell` if it only imports, as readers want the idea first. Give it a green edge if it is exported."
    if cell.cell_type != "code" or not cell.get("source", "").strip():
        return
    exported, statements = "export" in cell.directives_, cell.parsed_() or [None]
    if all(isinstance(statement, ast.Import | ast.ImportFrom) for statement in statements):
        summary = "The module's imports" if exported else "This page's imports"
        cell.source = f'#| code-fold: true\n#| code-summary: "{summary}"\n{cell.source}'
    elif exported:
        cell.source = f"#| classes: exported\n{cell.source}"
