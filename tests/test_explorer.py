"""The explorer and the book's live figure, driven in a real browser."""

import io
import json
import re
from dataclasses import replace

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import CHROMIUM, ROOT, SCREENS

import hilbert_nbdev as hb
from hilbert_nbdev._plot import explorer
from hilbert_nbdev.cli import main

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
MARKUP = "</script><img src=x onerror='window.ran=1'>$$x$$ &amp;"
NARROW = {"int8": 120, "uint8": 250, "int16": 1900}
NOVEL = nx.relabel_nodes(nx.Graph(nx.les_miserables_graph().edges), {"Javert": MARKUP})
on_both_screens = pytest.mark.parametrize("opened", SCREENS, indirect=True)


@pytest.fixture
def opened(browser, tmp_path, request):
    "Opens `page.html`. Any error or request fails the test."
    page, faults = browser.new_page(offline=True, **SCREENS[getattr(request, "param", "desktop")]), []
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
    page.locator("#plot").scroll_into_view_if_needed()
    page.wait_for_timeout(150)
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
    page.locator("#tip", has_text=MARKUP).wait_for()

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


def places_in(page):
    return np.c_[layer(page, "points")["x"], layer(page, "points")["y"]]


def press(page, x, y):
    is_phone = page.viewport_size["width"] < 640
    (page.touchscreen.tap if is_phone else page.mouse.click)(x, y)
    page.wait_for_timeout(350)  # or the next would make a double tap


def drag(page, tool, corners):
    page.locator(f".bk-tool-icon-{tool}").click()
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=4)
    page.mouse.up()
    page.wait_for_timeout(300)


def units(page):
    "Of the two axes, in pixels."
    return page.evaluate("""() => {
        const {x_scale, y_scale} = Bokeh.index.roots[0].frame;
        return [x_scale.compute(1) - x_scale.compute(0), y_scale.compute(0) - y_scale.compute(1)];
    }""")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_bytes()


def selected(page):
    return pd.read_csv(io.BytesIO(downloaded(page, "Download CSV")), dtype=str, encoding="utf-8-sig")


TOWNS = pd.DataFrame(
    {"side": ["west"] * 15 + ["east"] * 15, "people": 1_234_567 + np.arange(30), "note": "=2+2"},
    ["Nîmes", "Łódź", "=1+1", 'a, "b"', "007", *(f"town {n} with a rather long name" for n in range(25))],
)


@pytest.fixture(scope="module")
def towns():
    "Two clusters, in which many dots overlap."
    places = np.random.default_rng(0).normal(0, 0.1, (30, 2)) + np.repeat([[0, 0], [4, 0]], 15, axis=0)
    return hb.embed(pd.DataFrame(places / 2, TOWNS.index), dim=2, kind="features")


@on_both_screens
def test_a_selection_is_listed_kept_and_taken_away(opened, tmp_path, towns):
    towns.explore(tmp_path / "page.html", metadata=TOWNS)
    page = opened()
    west = np.array([on_screen(page, row) for row in range(15)])
    (left, top), (right, bottom) = west.min(0) - 6, west.max(0) + 6
    outline = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top + 2)]
    expected = TOWNS[:15].astype(str).rename({"=1+1": "'=1+1"}).assign(note="'=2+2")
    for tool, corners in {"lasso-select": outline, "box-select": outline[:3:2]}.items():
        drag(page, tool, corners)
        assert page.inner_text("#count") == "15 selected" and "1234568" in page.inner_text("#rows")
        assert selected(page).set_index("label")[list(TOWNS)].equals(expected)
        page.get_by_role("button", name="Clear").click()
        page.evaluate("scrollTo(0, 0)")

    page.get_by_role("button", name="east", exact=True).click()
    find(page, "007")
    page.select_option("#view", "simplex")
    page.select_option("#colour", label="people")
    assert page.inner_text("h2") == "007" and list(selected(page).label) == list(TOWNS.index[15:])
    assert len(page.evaluate("Bokeh.documents[0].get_model_by_name('points').selected.indices")) == 15
    page.get_by_role("button", name="Copy").click()
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").press("Control+V")
    assert pd.read_csv(io.StringIO(page.input_value("textarea")), sep="\t", dtype=str).equals(selected(page))


@on_both_screens
def test_a_click_opens_the_nearest_point_every_time_with_its_values(opened, tmp_path, towns):
    towns.explore(tmp_path / "page.html", metadata=TOWNS)
    page = opened()
    dots = np.array([on_screen(page, row) for row in range(30)])
    for spot in dots[:6].round():
        press(page, *spot)
        assert page.inner_text("h2") == (label := TOWNS.index[np.hypot(*(dots - spot).T).argmin()])
    for place in ("#tip", "#found dl"):
        assert f"people {TOWNS.people[label]}" in " ".join(page.inner_text(place).split())
    page.locator("#found td button").first.click()
    assert page.inner_text("h2") != label
    page.evaluate("scrollTo(0, 0)")
    press(page, *spot)
    assert page.inner_text("h2") == label


@on_both_screens
def test_zooming_keeps_shapes_and_a_search_finds_its_way_back(opened, tmp_path, towns):
    towns.explore(tmp_path / "page.html")
    before, (x, y) = units(page := opened()), on_screen(page, 20)
    drag(page, "box-zoom", [(x - 20, y - 4), (x + 20, y + 4)])
    assert units(page)[0] > 3 * before[0] and np.allclose(*units(page), rtol=0.01)
    page.set_viewport_size({"width": page.viewport_size["width"] - 40, "height": 600})
    page.wait_for_timeout(300)
    assert np.allclose(*units(page), rtol=0.01)

    for typed, row in {"NIMES": 0, "lodz": 1}.items():
        find(page, typed)
        (x, y), box = on_screen(page, row), page.locator("#plot").bounding_box()
        assert page.inner_text("h2") == TOWNS.index[row] and box["x"] < x < box["x"] + box["width"]
    page.fill("#search", "town")
    page.get_by_role("button", name="List all").click()
    assert page.locator("#rows td button").count() == 25


@on_both_screens
def test_the_chosen_label_is_on_top_and_none_is_cut_off(opened, tmp_path, towns):
    names = [f"a rather long name, number {n}" for n in range(30)]
    replace(towns, labels=tuple(names)).explore(tmp_path / "page.html")
    x = places_in(page := opened())[:, 0]
    for row in (x.argmin(), x.argmax()):
        find(page, names[row])
        edges = page.evaluate("""() => {
            const {x_scale, bbox} = Bokeh.index.roots[0].frame;
            const pen = new OffscreenCanvas(1, 1).getContext("2d");
            const {x, dx, text} = Bokeh.documents[0].get_model_by_name("labels").data;
            pen.font = "12px sans-serif";
            return text.map((own, k) => x_scale.compute(x[k]) + dx[k]).map(
                (left, k) => [left - bbox.left, bbox.right - left - pen.measureText(text[k]).width]);
        }""")
        assert layer(page, "labels")["text"][-1] == names[row] and np.min(edges) > -0.5


@on_both_screens
def test_a_saved_picture_has_its_title_and_legend(opened, tmp_path, towns):
    towns.explore(tmp_path / "page.html", color=TOWNS.side)
    page = opened()
    page.evaluate("""() => {
        const write = CanvasRenderingContext2D.prototype.fillText, written = window.written = [];
        CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
            written.push(text);
            write.call(this, text, ...rest);
        };
    }""")
    pixels = plt.imread(io.BytesIO(downloaded(page, "Save picture")))[..., :3]
    written = "".join(page.evaluate("written"))
    assert page.inner_text("h1") in written and "sideeastwest" in written
    is_blue = np.abs(pixels - [0, 0.447, 0.698]).max(-1) < 0.02
    width = page.locator("#plot").bounding_box()["width"]
    assert is_blue[:, : int(width)].any() and is_blue[:, int(width) + 12 :].any()


@on_both_screens
def test_numbers_have_their_colours_and_a_legend_that_can_be_read(opened, tmp_path, towns):
    columns = {str(kind): np.linspace(0, top, 30).astype(kind) for kind, top in NARROW.items()}
    columns |= {"year": 2001 + np.arange(30) % 20, "latitude": 52.4 + np.arange(30) / 1000}
    columns["grade"] = pd.Categorical(["high", "low", "mid"] * 10, ["low", "mid", "high"], ordered=True)
    towns.explore(tmp_path / "page.html", metadata=pd.DataFrame(columns, TOWNS.index))
    page, legends = opened(), {}
    for name in columns:
        page.select_option("#colour", label=name)
        legends[name], colours = page.locator("#legend li").all_inner_texts(), layer(page, "points")["colour"]
        assert name not in NARROW or (colours[0][:7], colours[-1][:7], len(set(colours))) == (
            "#440154",
            "#fde725",
            30,
        )
    assert legends["year"] == [f"{year} to {year + 5}" for year in (2000, 2005, 2010, 2015)]
    assert legends["latitude"][:2] == ["52.4 to 52.405", "52.405 to 52.41"]
    assert legends["grade"] == ["low", "mid", "high"]


def test_a_page_past_the_sampling_limit_says_so_wherever_it_counts(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_POINTS", 30)
    chain = hb.embed_hierarchy([(f"n{n + 1}", f"n{n}") for n in range(59)], dim=2, effort=0.1)
    chain.explore(tmp_path / "page.html", color=["all"] * 60)
    deepest = max(layer(page := opened(), "points")["label"], key=lambda label: int(label[1:]))
    find(page, deepest)
    assert len(layer(page, "lit")["label"]) == 30
    page.get_by_role("button", name="all", exact=True).click()
    assert page.inner_text("#count") == "30 selected among the 30 shown"
    assert "found among the 30 shown" in page.inner_text("#found")


@on_both_screens
def test_a_projection_has_no_ball_and_a_map_has_one_kind_of_distance(opened, tmp_path):
    hb.embed_hierarchy([("dog", "mammal"), ("cat", "mammal")], effort=0.1).explore(tmp_path / "page.html")
    find(page := opened(), "dog")
    assert layer(page, "ball")["x"] == [] and "ball" not in page.inner_text("header")
    hb.embed(NOVEL, dim=2, loss="neighbors").explore(tmp_path / "page.html")
    assert find(page := opened(), "Myriel")[0][1:] == ["1"]
    assert page.locator("#found th").all_inner_texts() == ["Nearest", "distance in the data"]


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
    call, shown = page.inner_text("output").splitlines()[-1].split(" = ")
    assert float(shown) == pytest.approx(expected, abs=0.03) and f"{eval(call):.3f}" == shown
