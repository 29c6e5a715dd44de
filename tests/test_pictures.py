"""Pictures of an embedding and of its errors, and its display in a notebook."""

from dataclasses import replace

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import in_page

import hilbert_nbdev as hb
from hilbert_nbdev._cli.saved import _column
from hilbert_nbdev._plot import diagnostics
from hilbert_nbdev._plot.diagnostics import geometry_style, plot_comparison
from hilbert_nbdev._result.picture import Picture
from hilbert_nbdev.cli import main
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

CLUB = nx.karate_club_graph()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def fit():
    return hb.embed(CLUB, dim=2, edge_weights="strength")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_triangle_shows_the_shares(fit):
    drawn = fit.plot(view="triangle").collections[-1].get_offsets()
    assert np.allclose(drawn, hb.figures.in_triangle(fit.to_simplex()))
    assert "projected" in hb.embed(CLUB, "funk", 4, effort=0.1).plot(view="triangle").get_title()


def test_colours_follow_the_labels_in_every_form(fit):
    clubs = nx.get_node_attributes(CLUB, "club")
    expected = (ax := fit.plot(graph=CLUB, color="club")).collections[-1].get_facecolors()
    assert legend(ax) == ["Mr. Hi", "Officer"] and len(ax.collections[0].get_segments()) == 78
    assert ((expected == expected[0]).all(1) == [club == "Mr. Hi" for club in clubs.values()]).all()
    for color in (clubs, pd.Series(clubs)[::-1], list(clubs.values()), np.array(list(clubs.values()))):
        assert np.array_equal(fit.plot(color=color).collections[-1].get_facecolors(), expected)
    degrees = fit.plot(graph=CLUB, color="degree").collections[-1].get_array()
    assert degrees.tolist() == [degree for _, degree in CLUB.degree]
    assert legend(fit.plot(color=[f"$\\c{i}$" for i in range(34)]))[20:] == ["other or none"]
    plt.gcf().canvas.draw()


def test_every_picture_takes_and_returns_axes(fit):
    ax = plt.subplots()[1]
    drawn = fit.plot(ax), fit.plot_shepard(CLUB, ax), fit.plot_distortion(CLUB, ax), fit.plot_history(ax)
    assert all(each is ax for each in drawn)


def test_errors_are_measured_as_the_fit_was(fit, tmp_path):
    fit.save(tmp_path / "fit.npz")
    shuffled = nx.Graph(list(CLUB.edges(data=True))[::-1])
    true, fitted = hb.load(tmp_path / "fit.npz").plot_shepard(shuffled).collections[0].get_offsets().T
    assert np.mean(abs(fitted - true) / true) == pytest.approx(fit.scores["distortion"])
    hops = hb.Dataset(CLUB).distances("strength") + np.eye(34)
    assert np.allclose(fit.distortion_by_node(shuffled), (abs(fit.pairwise() / hops - 1).sum(1) - 1) / 33)


def test_large_pictures_say_what_they_leave_out(monkeypatch):
    graph = nx.grid_2d_graph(110, 110)
    small = hb.embed([[0, 2], [2, 0]], "l1", 2)
    fit = replace(small, coords=1.1 * np.array(graph.nodes), labels=tuple(graph))
    fit = replace(fit, _kept=None, _origin=fit._origin._replace(digest=None))
    ax = fit.plot(graph=graph, labels=True)
    assert (
        f"20,000 of 23,980 edges, {len(ax.texts)} of 12,100 labels" in ax.get_title() and len(ax.texts) <= 300
    )
    assert "random sources" in fit.plot_shepard(graph).get_title()
    assert len(fit) > diagnostics.MOST_DENSE and np.allclose(fit.distortion_by_node(graph), 0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"color": "club"}, "pass the graph"),
        ({"color": "clubs", "graph": CLUB}, "Did you mean 'club'"),
        ({"color": [1, 2]}, "each of the 34"),
        ({"color": {"x": 1}}, "none of the labels"),
        ({"graph": nx.path_graph(3)}, "No node of the graph is labelled 3"),
        ({"view": "disc"}, "Unknown view"),
    ],
)
def test_bad_pictures_name_their_cause(fit, options, cause):
    with pytest.raises(hb.InputError, match=cause):
        fit.plot(**options)


def test_the_command_draws_every_view(fit, tmp_path, write, capsys):
    saved, graph, picture = (str(tmp_path / name) for name in ("fit.npz", "club.graphml", "out.svg"))
    fit.save(saved), nx.write_graphml(CLUB, graph)
    table = str(write("member;height\n" + "".join(f"{node};1,{node:02}\n" for node in CLUB)))
    for options, shown in [
        (["--data", graph, "--color", "club", "--labels", "0", "33"], "Officer"),
        (["--view", "triangle", "--attributes", table], "height"),
        (["--view", "shepard", "--data", graph], "distance in the data"),
        (["--view", "distortion", "--data", graph], "distortion (%)"),
        (["--view", "history"], "share of the run"),
    ]:
        assert main(["plot", saved, "-o", picture, *options]) == 0
        assert shown in (tmp_path / "out.svg").read_text("utf-8")
    for options in (["--view", "shepard"], ["--color", "club"], ["--attributes", table, "--color", "age"]):
        assert main(["plot", saved, "-o", picture, *options]) == 2
    assert capsys.readouterr().err.count("hilbert: error") == 3


@pytest.mark.filterwarnings("ignore:Line 1 was taken for a title")
@pytest.mark.parametrize("top", ["id,age\n", "Members,\nid,age\n", ",age\n"])
def test_attributes_are_found_under_any_ordinary_header(write, top):
    assert _column(str(write(top + "a,31\nb,\nc,4.5\n")), "age").to_dict() == {"a": 31, "c": 4.5}


def test_doubtful_attributes_are_not_taken_silently(write):
    with pytest.warns(hb.InputWarning, match="'#DIV/0!' is no number"):
        _column(str(write("id,age\na,31\nb,#DIV/0!\nc,4\n")), None)
    for text, cause in [("id,age\na,3\na,4\n", "Line 3 gives 'a' a second"), ("id,age\n", "no rows")]:
        with pytest.raises(hb.InputError, match=cause):
            _column(str(write(text)), None)


def test_the_display_keeps_labels_as_text():
    html = hb.embed(nx.path_graph(["<script>", "b"]), dim=1)._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html and "distortion" in html


def test_many_geometries_can_be_told_apart():
    names = [*(f"mine {number}" for number in range(20)), *GEOMETRIES]
    table = pd.DataFrame(
        [(name, dim, 1 / dim) for name in names for dim in (2, 3)], columns=["geometry", "dim", "stress"]
    )
    lines = plot_comparison(table, "stress", 1e-6, None).lines
    assert len({(line.get_color(), line.get_marker()) for line in lines}) == len(names)
    assert len({line.get_color() for line in lines[:10]}) == 10
    assert lines[20].get_color() == geometry_style("hilbert")["color"]
    plt.close("all")


def column_in(page, name):
    column = next(each for each in in_page(page.html)["colourings"] if each["name"] == name)
    return dict(zip(in_page(page.html)["labels"], np.take(column["values"], column["codes"]), strict=True))


@pytest.mark.parametrize(
    ("values", "first_tick"),
    [
        (np.arange(34, dtype=np.int8) * 3, "0"),
        (2001 + np.arange(34) % 20, "2005"),
        (52.4 + np.arange(34) / 1000, "52.4"),
        (10**9 + np.arange(34), "1000000000"),
        (pd.date_range("2020-01-01", periods=34, freq="MS"), "2020-01-01"),
    ],
    ids=["int8", "years", "latitudes", "large", "dates"],
)
def test_a_colour_bar_has_round_ticks_that_differ(fit, values, first_tick):
    ticks = [text.get_text() for text in fit.plot(color=values).figure.axes[1].get_yticklabels()]
    assert ticks[0] == first_tick and len(set(ticks)) == len(ticks) > 2


@pytest.mark.parametrize(
    "order",
    [
        pd.CategoricalIndex(["low", "mid", "high"], ["low", "mid", "high"]),
        [-10, -2, 3],
        ["day 2", "Day 9", "day 10"],
    ],
)
def test_classes_are_in_their_order_in_every_picture(fit, order):
    values = pd.Series(order).iloc[np.arange(34)[::-1] % 3].reset_index(drop=True)
    for ax in (fit.plot(color=values), fit.plot_ordination(groups=values)):
        assert [text.get_text() for text in ax.get_legend().get_texts()] == list(map(str, order))
    legend = in_page(fit.explore(color=values).html)["colourings"][0]["legend"]
    assert [text for text, *_ in legend] == list(map(str, order))


def test_a_series_may_have_more_labels_than_the_fit():
    graph = nx.disjoint_union_all([nx.path_graph(2), nx.Graph(CLUB.edges), nx.path_graph(3)])
    part, number = (
        hb.embed(hb.Dataset(graph).largest_component(), dim=2),
        pd.Series(np.arange(39) / 2, name="half"),
    )
    assert np.array_equal(part.plot(color=number).collections[-1].get_array(), np.arange(2, 36) / 2)
    assert column_in(part.explore(color=number), "half")["35"] == "17.5"
    with pytest.warns(hb.InputWarning, match="match no site"):
        assert column_in(part.explore(metadata=number.to_frame()), "half")["2"] == "1"


def test_degrees_and_descendants_count_each_once():
    lines = [("a", "b"), ("b", "a"), ("a", "b"), ("b", "c"), ("c", "c")]
    path = hb.embed(lines, dim=2)
    for page in (path.explore(), path.explore(data=lines)):
        assert column_in(page, "degree") == {"a": "1", "b": "2", "c": "1"}
    assert [text.get_text() for text in path.plot(graph=lines, color="degree").get_legend().get_texts()] == [
        "1",
        "2",
    ]
    diamond = hb.embed_hierarchy([("pug", "dog"), ("pug", "pet"), ("dog", "all"), ("pet", "all")], effort=0.1)
    assert column_in(diamond.explore(), "descendants") == {"pug": "0", "dog": "1", "pet": "1", "all": "3"}


@pytest.mark.filterwarnings("ignore::hilbert_nbdev.InputWarning")
@pytest.mark.parametrize("geometry", ["hilbert", "hyperboloid"])
def test_the_largest_piece_gets_most_of_the_frame(geometry):
    graph = nx.disjoint_union_all([*[nx.path_graph(2)] * 30, nx.grid_2d_graph(18, 18)])
    points = np.asarray(hb.embed(graph, geometry, 2, effort=0.3).plot().collections[-1].get_offsets())
    large, small = points[60:], points[:60]
    assert np.ptp(large, axis=0).prod() > 0.3 * np.ptp(points, axis=0).prod()
    assert not ((large.min(0) < small) & (small < large.max(0))).all(1).any()


def test_points_are_not_pressed_against_the_triangles_sides():
    far = hb.embed(nx.grid_2d_graph(12, 12), dim=2)
    assert np.mean(far.to_simplex().min(1) < 0.01) > 0.5
    ax = far.plot(view="triangle")
    sides = -hb.figures.in_triangle(np.eye(3))
    heights = 0.5 - (np.asarray(ax.collections[-1].get_offsets()) @ sides.T).max(1)
    assert np.mean(heights < 0.015) < 0.1 and "distances at" in ax.get_title()
    assert list(in_page(far.explore().html)["frames"]) == ["normed plane"]


def test_a_long_label_at_the_edge_stays_inside(fit):
    names = tuple(f"a name that is far too long to be written out, number {n}" for n in range(34))
    across = Picture(fit).places[:, 0]
    ax = replace(fit, labels=names).plot(labels=[names[across.argmin()], names[across.argmax()]])
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 2 and all(ax.bbox.x0 - 1 <= box.x0 and box.x1 <= ax.bbox.x1 + 1 for box in boxes)


def test_a_map_has_no_error_to_colour_by_and_says_so(tmp_path, capsys):
    hb.embed(np.eye(9) + np.arange(9)[:, None], dim=2, loss="neighbors", kind="features").save(
        tmp_path / "map.npz"
    )
    assert main(["explore", str(tmp_path / "map.npz"), "--color", "error"]) == 2
    assert "keeps who is near whom" in capsys.readouterr().err
