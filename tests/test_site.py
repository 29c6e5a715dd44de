"""The site's sources are complete, and its checker catches what it should."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

import hilbert_nbdev as hb
from tools import reference

NBS = ROOT / "nbs"
NOTEBOOKS = {
    str(path.relative_to(NBS)): json.loads(path.read_text("utf-8"))["cells"]
    for path in NBS.rglob("*.ipynb")
    if "/." not in str(path.relative_to(ROOT))
}


def test_every_page_is_in_the_sidebar_once():
    assert sorted(re.findall(r"[\w/]+\.ipynb", (NBS / "sidebar.yml").read_text("utf-8"))) == sorted(NOTEBOOKS)


def test_saved_outputs_stay_small():
    assert sum(len(json.dumps(cell.get("outputs"))) for cells in NOTEBOOKS.values() for cell in cells) < 15e6


def test_every_figure_is_saved_and_in_the_one_style():
    for name, cells in NOTEBOOKS.items():
        drawing = [
            c for c in cells if re.search(r"^\S.*plt\.(subplots|figure)\(", "".join(c["source"]), re.M)
        ]
        assert all("image/png" in json.dumps(cell["outputs"]) for cell in drawing), name
        assert not drawing or "use_style()" in json.dumps(cells), name


def test_every_figure_says_what_it_shows():
    for name, cells in NOTEBOOKS.items():
        figures = [cell for cell in cells if "image/png" in json.dumps(cell.get("outputs"))]
        assert all("#| fig-alt: " in "".join(cell["source"]) for cell in figures), name


def test_every_claim_is_labelled_and_every_proof_ends():
    text = "\n".join("".join(cell["source"]) for cells in NOTEBOOKS.values() for cell in cells)
    labels = re.findall(r"^> \*\*[^*]+\*\* ?\(?(\w*)", text, re.M)
    assert set(labels) == {"proved", "cited", "sampled"}
    assert labels.count("proved") == text.count("*Proof.*") == text.count("∎")


def test_the_reference_is_up_to_date():
    saved = "".join(NOTEBOOKS["reference.ipynb"][-1]["outputs"][0]["data"]["text/markdown"])
    assert saved == reference.page(), "run `make export`"
    assert all(f"\n`{name}`: " in saved for name in ("best", "checkpoint", "n_components", "assignments"))


def test_the_reference_shows_types_choices_defaults_results_and_examples():
    text = reference.entry("ball", hb.ball, {})
    assert "hb.ball(center, radius, distance='hilbert', domain=None)" in text
    assert "`'hilbert' | 'funk' | 'reverse_funk' | 'aitchison'`, default `'hilbert'`\n:   `hilbert`, " in text
    assert "**Returns** `Floats`\n:   A corner in each row" in text and ">>> hexagon = hb.ball(" in text
    assert "(geometry/balls.ipynb)" in text


def test_a_new_public_name_needs_a_place_in_the_reference(monkeypatch):
    monkeypatch.setattr(hb, "novelty", hb.ball, raising=False)
    monkeypatch.setattr(hb, "__all__", [*hb.__all__, "novelty"])
    with pytest.raises(LookupError, match="novelty"):
        reference.page()


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (
            '<a href="../b.html#top"></a><a href="https://example.org/x"></a><a href="#here" id="here"></a>',
            None,
        ),
        ('<a href="b.html"></a>', "broken link to b.html"),
        ('<a href="../b.html#gone"></a>', "broken link to ../b.html#gone"),
        ('<img src="figure.png">', "broken link to figure.png"),
        ('<img src="../b.html" alt="">', "no alt text"),
        ('<img src="../b.html" alt="A ring.">', None),
        ('<script src="https://example.org/x.js"></script>', "loads https"),
        ('<link rel="stylesheet" href="//example.org/x.css">', "loads //"),
        (r'<span class="math inline">$\nonsense$</span>', "left as TeX"),
    ],
)
def test_the_site_checker(tmp_path, write, body, fault):
    (tmp_path / "sub").mkdir()
    (
        write(body, "sub/a.html"),
        write('<h1 id="top"></h1>', "b.html"),
        write('[{"href": "b.html"}]', "search.json"),
    )
    done = subprocess.run(
        [sys.executable, ROOT / ".ci/check_site.py", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == bool(fault) and (fault or "all work") in done.stdout


def test_make_docs_says_how_to_get_quarto(tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    done = subprocess.run(
        [shutil.which("make"), "docs"],
        cwd=tmp_path,
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode and "make quarto" in done.stdout and "quarto.org" in done.stdout


def test_a_first_cell_holds_nothing_that_the_site_would_drop():
    for name, cells in NOTEBOOKS.items():
        assert re.fullmatch(r"# .+\n\n> .+", "".join(cells[0]["source"])), name
