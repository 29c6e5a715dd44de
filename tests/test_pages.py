"""The steps that we add between a notebook and its page."""

from fastcore.nbio import dict2nb, mk_cell
from nbdev.process import NBProcessor

from tools.pages import html_as_markdown, mark_code


def test_html_outputs_become_markdown():
    cell = {"outputs": [{"data": {"text/html": ["<table>", "</table>"], "text/plain": ["a table"]}}]}
    html_as_markdown(cell)
    assert cell["outputs"][0]["data"] == {"text/markdown": "````{=html}\n<table></table>\n````"}


def test_imports_are_folded_and_exports_marked():
    sources = ["import os", "#| export\nx = 1", "x = 2"]
    notebook = dict2nb({"cells": [mk_cell(source) for source in sources], "metadata": {}})
    NBProcessor(nb=notebook, procs=[mark_code]).process()
    assert [cell.source.splitlines()[0] for cell in notebook.cells] == [
        "#| code-fold: true",
        "#| classes: exported",
        "x = 2",
    ]
