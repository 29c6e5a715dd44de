"""The steps that we add between a notebook and its page."""

from fastcore.nbio import dict2nb, mk_cell
from nbdev.process import NBProcessor

from tools.pages import Page, html_as_markdown


def test_html_outputs_become_markdown():
    cell = {"outputs": [{"data": {"text/html": ["<table>", "</table>"], "text/plain": ["a table"]}}]}
    html_as_markdown(cell)
    assert cell["outputs"][0]["data"] == {"text/markdown": "````{=html}\n<table></table>\n````"}


def page(title, *sources, path="nbs/page.ipynb"):
    notebook = dict2nb({"cells": [mk_cell("", "raw"), *map(mk_cell, sources)], "metadata": {}})
    notebook.frontmatter_ = {"title": title, "description": "A summary."}
    notebook.path_ = path
    NBProcessor(nb=notebook, procs=[Page]).process()
    return [cell.source for cell in notebook.cells[1:]]


def test_imports_are_folded_and_exports_marked():
    summary, *cells = page("Files", "import os\nif os:\n    import re", "#| export\nx = 1", "x = 2")
    assert "[A summary.]{.d-none}" in summary
    assert [cell.splitlines()[0] for cell in cells] == ["#| code-fold: true", "#| classes: exported", "x = 2"]


def test_a_tutorial_shows_its_imports():
    assert page("Start", "import os", path="nbs/tutorials/start.ipynb")[1] == "import os"


def test_only_the_book_folds_checks_of_arguments():
    checked, plain = "#| export\ndef f():\n    raise InputError", "#| export\ndef g():\n    return 1"
    assert ["code-fold" in cell for cell in page("4.1 Merging", checked, plain)[1:]] == [True, False]
    assert ["code-fold" in cell for cell in page("Files", checked, plain)[1:]] == [False, False]


def test_a_docstring_loses_what_the_reference_shows():
    public = '#| export\ndef f():\n    """One.\n\n    Returns\n    -------\n    int\n    """\n    return 1'
    private = '#| export\ndef g():\n    """One.\n\n    The reason.\n    """'
    _, short, whole = page("Files", public, private)
    assert short.endswith('def f():\n    """One."""\n    return 1') and "The reason." in whole
