"""The notebooks run, and everything that is made from them is up to date."""

import json
import multiprocessing
import os
import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from conftest import ROOT, run, tool
from in_a_fresh_process import passes

NOTEBOOKS = sorted(
    path.relative_to(ROOT) for path in ROOT.glob("nbs/**/*.ipynb") if "/." not in str(path.relative_to(ROOT))
)
# Each notebook gets a fresh process, forked from one that has done the slow imports.
FORKED = multiprocessing.get_context("forkserver")
LIBRARIES = "nbdev.test joblib matplotlib.pyplot networkx pandas pytest scipy.optimize scipy.stats torch"
FORKED.set_forkserver_preload(
    [*LIBRARIES.split(), "sklearn.neighbors", "hilbert_nbdev.comparison", "tests.warmed_up"]
)


def modules(root):
    return {
        str(path.relative_to(root)): path.read_text("utf-8") for path in root.glob("hilbert_nbdev/**/*.py")
    }


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=str)
def test_every_cell_runs(notebook):
    with ProcessPoolExecutor(1, FORKED) as fresh:
        assert fresh.submit(passes, ROOT / notebook).result()


def test_the_package_is_what_the_notebooks_export(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    run(tool("nbdev-export"), cwd=tmp_path)
    assert modules(tmp_path) == modules(ROOT), "run `make export`"


@pytest.mark.parametrize(("notebook", "file"), [("index", "README"), ("contributing", "CONTRIBUTING")])
def test_markdown_files_say_what_their_notebooks_say(notebook, file):
    def words(text):
        return " ".join(re.findall(r"[^\W_]+", re.sub(r"\]\([^)]*\)", "]", text)))

    readme = words((ROOT / f"{file}.md").read_text("utf-8"))
    cells = json.loads((ROOT / f"nbs/{notebook}.ipynb").read_text("utf-8"))["cells"]
    shown = [source for cell in cells if not re.match(r"#\s?\|", source := "".join(cell["source"]))]
    for output in (output for cell in cells for output in cell.get("outputs", [])):
        shown.append("".join(output.get("text") or output["data"].get("text/markdown", "")))
    for source in shown[1:]:  # the first is the title
        assert words(source) in readme, "run `make readme`"


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=str)
def test_links_between_notebooks_lead_somewhere(notebook):
    links = re.findall(r"\]\(([\w./]+\.ipynb)", (ROOT / notebook).read_text("utf-8"))
    assert [link for link in links if not (ROOT / notebook.parent / link).exists()] == []


def test_links_in_the_readme_lead_somewhere():
    links = re.findall(r"\]\((?!https:)([^)]+)\)", (ROOT / "README.md").read_text("utf-8"))
    assert links and [link for link in links if not (ROOT / link).exists()] == []


def front_page_examples():
    cells = json.loads((ROOT / "nbs/index.ipynb").read_text("utf-8"))["cells"]
    return [
        cell for cell in cells if cell["cell_type"] == "code" and "#| echo: false\n" not in cell["source"]
    ]


@pytest.mark.parametrize("cell", front_page_examples(), ids=lambda cell: cell["id"])
def test_each_example_of_the_front_page_gives_what_is_shown_in_a_fresh_interpreter(cell, tmp_path):
    pictures = sum("image/png" in output.get("data", {}) for output in cell["outputs"])
    shown = "".join(line for output in cell["outputs"] for line in output.get("text", []))
    check = f"\nassert sum(bool(plt.figure(n).axes[0].collections) for n in plt.get_fignums()) == {pictures}"
    program = "".join(cell["source"]) + check * bool(pictures)
    assert shown or pictures
    assert run(sys.executable, "-c", program, cwd=tmp_path, env=os.environ | {"MPLBACKEND": "agg"}) == shown
