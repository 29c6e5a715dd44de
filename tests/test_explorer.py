"""The explorer and the book's live figure, driven in a real browser."""

import json
import re
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from playwright.sync_api import sync_playwright

import hilbert_nbdev as hb
from hilbert_nbdev._plot import explorer
from hilbert_nbdev.cli import main

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
MARKUP = "</script><img src=x onerror='window.ran=1'>$$x$$ &amp;"
NOVEL = nx.relabel_nodes(nx.Graph(nx.les_miserables_graph().edges), {"Javert": MARKUP})


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def opened(browser, tmp_path):
    "Opens `page.html`. Any error or request fails the test."
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
    page.on("pageerror", faults.append)
    page.on(
        "request", lambda asked: asked.url.startswith(("file:", "data:", "blob:")) or faults.append(asked.url)
    )

    def opened():
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    assert faults == [] and page.evaluate("window.ran") is None
    page.close()


def layer(page, name):
    return page.evaluate("name => Bokeh.documents[0].get_model_by_name(name).data", name)


def on_screen(page, row):
    script = """row => {
        const view = Bokeh.index.roots[0], data = view.model.document.get_model_by_name("points").data;
        const box = view.canvas_view.el.getBoundingClientRect();
        const {x_scale, y_scale} = view.frame;
        return [box.left + x_scale.compute(data.x[row]), box.top + y_scale.compute(data.y[row])];
    }"""
    page.wait_for_timeout(300)
    return page.evaluate(script, row)


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")
    return [line.split("\t") for line in page.locator("#found tr:has(button)").all_inner_texts()]


def test_search_click_recolour_and_switch(opened, tmp_path):
    fit, side = hb.embed(NOVEL, dim=5), pd.DataFrame({MARKUP: [MARKUP, "b"] * 38 + [None]}, list(NOVEL))
    fit.explore(tmp_path / "page.html", color="error", metadata=side)
    page = opened()
    assert "projection of 5 dimensions" in page.inner_text("header") and len(layer(page, "links")["x"]) == 254

    rows = find(page, "ONERROR")
    assert page.inner_text("h2") == MARKUP and len(rows) == 10
    for (label, modelled, true), expected in zip(rows, fit.neighbors(MARKUP, 10), strict=True):
        assert (label, float(modelled)) == (expected[0], pytest.approx(expected[1], rel=1e-3))
        assert float(true) == nx.shortest_path_length(NOVEL, MARKUP, label)

    places = np.c_[layer(page, "points")["x"], layer(page, "points")["y"]]
    loneliest = int(np.sort(np.linalg.norm(places[:, None] - places, axis=2))[:, 1].argmax())
    page.mouse.click(*on_screen(page, loneliest))
    page.get_by_role("heading", name=fit.labels[loneliest]).wait_for()

    page.select_option("#colour", label=MARKUP)
    assert page.locator("#legend li").all_inner_texts() == [MARKUP, "b", "other or none"]
    assert len(set(layer(page, "points")["colour"])) == 3
    page.mouse.move(*on_screen(page, fit.labels.index(MARKUP)))
    page.locator(".bk-tooltip-content", has_text=MARKUP).wait_for()

    page.select_option("#view", "simplex")
    assert (
        np.hypot(layer(page, "points")["x"], layer(page, "points")["y"]).max() < 1 < np.hypot(*places.T).max()
    )


@pytest.mark.parametrize("geometry", ["hilbert", "hyperboloid"])
def test_the_ball_passes_through_the_tenth_nearest(opened, tmp_path, geometry):
    (fit := hb.embed(nx.balanced_tree(2, 3), geometry, 2, scale=1)).explore(tmp_path / "page.html")
    radius = float(find(page := opened(), "3")[-1][1])
    outline, points = (
        np.squeeze([layer(page, name)[axis] for axis in "xy"]).T for name in ("ball", "points")
    )
    if geometry == "hilbert":
        found = hb.variation_norm((outline - points[3]) @ hb.figures.in_normed_plane(np.eye(3)).T)
    else:
        squeeze, unsqueezed = explorer.Picture(fit).squeeze, []
        for each in (outline, points[3:4]):
            size = np.hypot(*each.T)[:, None]
            unsqueezed.append(each / size * np.tanh(np.arctanh(size) / squeeze))
        found = hb.hyperbolic_distance(*unsqueezed, model="poincare")
    np.testing.assert_allclose(found, radius, rtol=0.02)


def test_an_ordination_has_groups_and_arrows(opened, tmp_path, write):
    places = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 2)), [f"site {n}" for n in range(20)])
    hb.embed(places, "euclidean", 2, "nonmetric", kind="features").save(fit := tmp_path / "page.npz")
    sites = write(
        pd.DataFrame({"wet": places[0], "use": ["hay", "pasture"] * 10}).to_csv(index_label="site"),
        "sites.csv",
    )
    assert main(["explore", str(fit), "--metadata", str(sites), "--color", "use", "--columns", "wet"]) == 0
    arrows, points = layer(page := opened(), "arrows"), layer(page, "points")
    assert arrows["label"] == ["wet"] and len(layer(page, "groups")["x"]) == 2
    along = np.c_[points["x"], points["y"]] @ np.subtract(
        arrows["u"] + arrows["v"], arrows["x"] + arrows["y"]
    )
    assert np.corrcoef(along, places[0])[0, 1] > 0.99


def test_ancestors_light_up(opened, tmp_path):
    links = [("pug", "dog"), ("dog", "mammal"), ("dog", "pet"), ("cat", "mammal")]
    hb.embed_hierarchy(links, dim=2, effort=0.2).explore(tmp_path / "page.html")
    find(page := opened(), "pug")
    assert sorted(layer(page, "lit")["label"]) == ["dog", "mammal", "pet", "pug"]


@pytest.mark.filterwarnings("ignore::hilbert_nbdev.InputWarning")
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (nx.gnp_random_graph(40, 0.04, seed=1, directed=True), {"geometry": "funk", "dim": 3}),
        ([(0, 1, 1), (1, 2, 2), (2, 3, 1)], {"geometry": "sphere", "dim": 1, "kind": "pairs"}),
        (np.diag(np.arange(30)) + 1, {"kind": "compositions", "loss": "neighbors"}),
        ([[0]], {"geometry": "hyperboloid"}),
        (nx.karate_club_graph(), {"geometry": "sphere:2 x hyperboloid:2"}),
    ],
    ids=["directed pieces", "pairs on a circle", "compositions", "one point", "product"],
)
def test_other_fits_open_and_a_large_one_is_sampled(opened, tmp_path, monkeypatch, data, options):
    monkeypatch.setattr(explorer, "MOST_POINTS", 25)
    (fit := hb.embed(data, **options)).explore(tmp_path / "page.html")
    label = layer(page := opened(), "points")["label"][0]
    find(page, label)
    assert page.inner_text("h2") == label and len(layer(page, "points")["x"]) == min(25, len(fit))
    assert ("A random 25 of" in page.inner_text("header")) == (len(fit) > 25)


def test_it_shows_inside_a_notebook(browser):
    page = browser.new_page()
    page.set_content(hb.embed([3, 4, 5], dim=2).explore()._repr_html_())
    page.frame_locator("iframe").locator("body[data-ready]").wait_for()
    assert page.frame_locator("iframe").locator("#found").inner_text().startswith("Click a point")


def test_the_live_figure_gives_hilbert_distance(browser):
    cells = json.loads((ROOT / "nbs/geometry/simplex.ipynb").read_text("utf-8"))["cells"]
    page = browser.new_page()
    page.set_content(
        re.search(r"(?s)<figure.*</script>", "".join(line for cell in cells for line in cell["source"]))[0]
    )
    page.get_by_text(f"= {np.log(2 * 1.6):.3f}").wait_for()
    box = page.locator("svg > polygon").first.bounding_box()
    page.locator(".point circle[r='3']").last.hover()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expected = hb.hilbert_distance([2, 1, 1], [1, 1, 2])
    assert float(page.inner_text("output").split()[-1]) == pytest.approx(expected, abs=0.03)
