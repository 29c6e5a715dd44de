"""What ecologists do before and after the fit, checked against vegan and scikit-bio."""

import json
from dataclasses import replace
from itertools import combinations

import biom
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import skbio
from conftest import vegan
from scipy.spatial.distance import cdist
from scipy.stats import entropy, ortho_group

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.data._kinds.compositions import COUNT_METRICS
from hilbert_nbdev.data._kinds.form import Request
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

SITES = [str(number) for number in range(1, 15)]
COUNTS = pd.DataFrame(vegan("counts", 14), SITES).add_prefix("sp")
VARIABLES = pd.DataFrame({name: vegan(name) for name in ("wet", "noise", "use")}, SITES)


def nmds(table=COUNTS, geometry="euclidean", dim=2):
    return hb.embed(table, geometry, dim, "nonmetric", kind="compositions", metric="braycurtis", restarts=8)


def counts(table=COUNTS, metric="braycurtis"):
    return hb.Dataset(table, "compositions", metric=metric)


@pytest.fixture(scope="module")
def fit():
    "With vegan's own coordinates."
    return replace(nmds(), coords=vegan("points", 14))


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("Agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard", "hellinger", "robust_aitchison"])
def test_dissimilarities_are_vegans(metric):
    assert np.allclose(counts(metric=metric).distances()[0, 1:], vegan(metric))


def test_jensen_shannon_by_its_definition():
    p, q = (COUNTS.iloc[row] / COUNTS.iloc[row].sum() for row in (0, 1))
    divergence = entropy(p + q) - (entropy(p) + entropy(q)) / 2
    assert counts(metric="Jensen–Shannon").distances()[0, 1] == pytest.approx(divergence**0.5)


@pytest.mark.parametrize("metric", COUNT_METRICS)
def test_sampled_rows_are_the_stored_ones_also_for_rows_in_proportion(metric):
    table = np.vstack([COUNTS, *(COUNTS / factor for factor in (3, 7))])
    stored = (data := counts(table, metric)).distances()
    assert np.allclose(data._form.sampled(Request()).rows(slice(None)), stored)
    assert stored[:14, 14:28].diagonal().any() == (metric == "braycurtis")


def test_a_transformation_is_vegans_and_is_noted():
    data = counts().transformed("sqrt").transformed("wisconsin")
    assert np.allclose(data.distances()[0, 1:], vegan("wisconsin")) and "wisconsin" in data.notes[-1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: counts(COUNTS.mul(~COUNTS.index.isin(["4", "9"]), axis=0)), "'4' is empty.*So are '9'"),
        (lambda: counts(COUNTS.replace(0, np.nan)), r"blank.*fillna\(0\)"),
        (lambda: counts(metric="bray"), "Unknown metric 'bray'.*braycurtis"),
        (lambda: counts(metric=None).distances(), "metric='braycurtis'"),
        (lambda: counts().transformed("root"), "Unknown transformation"),
        (lambda: hb.Dataset([3, 4, 5]).transformed("sqrt"), "Only a table of counts"),
        (lambda: hb.Dataset(COUNTS, "compositions", metric="jaccard", zeros="pseudocount=1"), "as they are"),
        (lambda: hb.Dataset([3, np.nan, 5]).to_skbio(), "from 0 to 2 is unknown"),
    ],
)
def test_a_bad_table_is_named(call, cause):
    with pytest.raises(hb.InputError, match=cause):
        call()


@pytest.mark.parametrize("delimiter", ",;\t")
def test_the_advice_on_blank_cells_works(write, delimiter):
    path = write(COUNTS.astype(object).replace(0, "").to_csv(sep=delimiter))
    with pytest.raises(hb.InputError, match="blanks='zero'"):
        hb.read(path, kind="compositions", metric="braycurtis")
    data = hb.read(path, kind="compositions", metric="braycurtis", blanks="zero")
    assert data.labels == tuple(SITES) and np.array_equal(data.distances(), counts().distances())


def test_variables_are_envfits(fit):
    found = fit.fit_variables(VARIABLES, permutations=9999)
    assert np.allclose(found.r2, vegan("r2")) and np.allclose(found.p, vegan("p"), atol=0.015)
    assert np.allclose(found[["x0", "x1"]][:2], vegan("arrows", 2)) and found.loc["use"].isna().sum() == 2


def test_the_test_is_seeded_and_its_p_is_uniform_for_noise(fit):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(14, 200)), SITES)
    first, again, other = (fit.fit_variables(noise, permutations=99, seed=seed).p for seed in (0, 0, 1))
    assert first.equals(again) and not first.equals(other) and 0.12 < (first <= 0.2).mean() < 0.28


def test_rows_are_matched_by_label(fit):
    shuffled = VARIABLES.set_axis(range(1, 15)).sample(frac=1, random_state=0)
    assert fit.fit_variables(shuffled).equals(fit.fit_variables(VARIABLES))
    assert fit.species_scores(COUNTS[::-1]).equals(fit.species_scores(COUNTS))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (VARIABLES.reset_index(drop=True), "only numbered from 0"),
        (VARIABLES.add_prefix("plot", axis=0), "No site has a row"),
        (VARIABLES.iloc[[0, 0, 1]], "'1' is used for more than one"),
        (VARIABLES.assign(wet=np.inf), "'wet' is infinite at '1'"),
        (VARIABLES.to_numpy(), "must be a DataFrame"),
    ],
)
def test_bad_variables_are_named(fit, frame, cause):
    with pytest.raises(hb.InputError, match=cause):
        fit.fit_variables(frame)


def test_what_is_missing_or_unmatched_is_reported_and_left_out(fit):
    frame = VARIABLES.rename({"14": "99"}).assign(wet=VARIABLES.wet.drop("3"), same=1, name=SITES)
    with pytest.warns(hb.InputWarning) as said:
        found = fit.fit_variables(frame)
    for cause in ("no row in the variables: '14'", "left out: '99'", "'wet' at 1", "'same', 'name'"):
        assert sum(cause in str(each.message) for each in said) == 1
    kept = np.delete(np.arange(13), 2)
    residual = np.linalg.lstsq(np.c_[np.ones(12), fit.coords[kept]], y := vegan("wet")[kept])[1][0]
    assert found.r2["wet"] == pytest.approx(1 - residual / (12 * y.var()))
    assert found.n.tolist() == [12, 13, 13, 13, 13] and found.r2.isna().tolist() == [False] * 3 + [True] * 2


@pytest.mark.parametrize("ending", ["tsv", "xlsx"])
def test_qiime_metadata_declares_its_classes(fit, tmp_path, ending):
    numbered = VARIABLES.assign(use=pd.factorize(VARIABLES.use)[0])
    types = pd.DataFrame([["numeric", "numeric", "categorical"]], ["#q2:types"], VARIABLES.columns)
    table, path = pd.concat([types, numbered]).rename_axis("#SampleID"), tmp_path / f"metadata.{ending}"
    table.to_excel(path) if ending == "xlsx" else table.to_csv(path, sep="\t")
    assert np.allclose(fit.fit_variables(path).r2, vegan("r2"))


def test_species_scores_are_wascores(fit):
    assert np.allclose(fit.species_scores(COUNTS), vegan("wascores", 12))
    assert np.allclose(fit.species_scores(COUNTS, expand=True), vegan("expanded", 12))
    with pytest.warns(hb.InputWarning, match="no score: 'dodo'"):
        assert fit.species_scores(COUNTS.assign(dodo=0), expand=True).loc["dodo"].isna().all()


def isometric_copy(name, x):
    "Written out here, without the package's own moves."
    if name == "hyperboloid":
        (boost := np.eye(4))[:2, :2] = [[np.cosh(1), np.sinh(1)], [np.sinh(1), np.cosh(1)]]
        return (x @ boost)[:, [0, 3, 1, 2]]
    if name == "aitchison":
        return -x[:, [1, 2, 3, 0]] + [1, 2, -3, 0] - 2 * np.outer(-x[:, [1, 2, 3, 0]] @ MIRROR, MIRROR)
    return {
        "hilbert": lambda: [1, 2, -3, 0] - x[:, [1, 2, 3, 0]],
        "funk": lambda: x[:, [1, 2, 3, 0]],
        "sphere": lambda: x @ ortho_group.rvs(4, random_state=0),
        "euclidean": lambda: x @ ortho_group.rvs(3, random_state=0) + 5,
    }.get(name, lambda: x[:, [2, 0, 1]] * [1, -1, 1] + 5)()


MIRROR = np.array([1, 2, -3, 0]) / 14**0.5


@pytest.mark.parametrize("name", GEOMETRIES)
def test_align_undoes_an_isometry_and_nothing_else_depends_on_it(name):
    first = hb.embed(counts(), name, 3, effort=0.1)
    copy = replace(first, coords=isometric_copy(name, first.coords))
    reference = replace(first, coords=first.coords[:5:-1], labels=first.labels[:5:-1])
    assert np.allclose(copy.pairwise(), first.pairwise()) and not np.allclose(copy.coords, first.coords)
    assert np.allclose(hb.align(copy, reference).coords, first.coords, atol=1e-6)
    assert np.allclose(*(each.fit_variables(VARIABLES)[["r2", "p"]] for each in (first, copy)))
    assert np.allclose(*(each.distances_from(each.species_scores(COUNTS)) for each in (first, copy)))


@pytest.mark.parametrize("shared", [1, 2, 14])
@pytest.mark.parametrize("name", GEOMETRIES)
def test_align_keeps_every_distance_whatever_the_reference(name, shared):
    first, other = (
        hb.embed(counts(metric=metric), name, 3, effort=0.05) for metric in ("hellinger", "jaccard")
    )
    moved = hb.align(first, replace(other, coords=other.coords[:shared], labels=other.labels[:shared]))
    assert np.allclose(moved.pairwise(), first.pairwise(), atol=1e-7) and moved.scores == first.scores
    assert GEOMETRIES[name].model != "simplex" or np.allclose(moved.coords.sum(1), 0)


def test_pieces_are_aligned_separately():
    with pytest.warns(hb.InputWarning, match="2 pieces"):
        fit = hb.embed(nx.disjoint_union(nx.path_graph(3), nx.cycle_graph(3)), "euclidean", 2, restarts=3)
    assert fit.restarts.found_best.all()


def test_align_names_what_does_not_match(fit):
    for other, cause in (
        (nmds(dim=1), "dim=1"),
        (nmds(COUNTS.add_prefix("x", axis=0)), "share no label"),
        (1, "int"),
    ):
        with pytest.raises(hb.InputError, match=cause):
            hb.align(fit, other)


@pytest.mark.parametrize("name", ["hilbert", "hyperboloid"])
def test_a_direction_is_a_tangent_along_which_the_variable_rises(name):
    fit = nmds(geometry=name)
    direction = fit.fit_variables(VARIABLES).loc["wet", ["x0", "x1", "x2"]].to_numpy()
    normal = np.ones(3) if name == "hilbert" else fit.coords.mean(0) * [-1, 1, 1]
    assert direction @ normal == pytest.approx(0, abs=1e-9)
    assert np.corrcoef(fit.coords @ direction, VARIABLES.wet)[0, 1] > 0.7


def test_resampled_sites_scatter_as_a_binomial_does():
    table = np.array([[100_000, 0], [0, 100_000], [50, 50], [800, 800]])
    data = counts(table).transformed("relative")
    places = hb.embed(data, "euclidean", 1, effort=0.2).resample(table, 60)
    positions = places.pivot(columns="repeat", values="x0")
    assert np.allclose((positions - positions.loc[0]).std(axis=1)[2:], [0.05, 0.0125], rtol=0.25)


def test_only_whole_counts_are_resampled(fit):
    assert fit.resample(COUNTS, 2).equals(fit.resample(COUNTS[::-1], 2))
    with pytest.raises(hb.InputError, match="Only counts of individuals"):
        fit.resample(COUNTS / 7)


def test_scikit_bio_and_biom_objects_are_input(fit):
    table = biom.Table(COUNTS.T.to_numpy(), COUNTS.columns, SITES)
    matrix = hb.Dataset(table, metric="braycurtis").to_skbio()
    assert np.allclose(matrix.data, cdist(COUNTS, COUNTS, "braycurtis")) and matrix.ids == tuple(SITES)
    assert hb.Dataset(matrix).labels == tuple(SITES) and np.array_equal(
        hb.Dataset(matrix).distances(), matrix.data
    )
    assert fit.species_scores(table).round(9).equals(fit.species_scores(COUNTS).round(9))


def test_scikit_bio_reads_the_ordination_file(tmp_path):
    (fit := nmds(COUNTS.rename({"1": "Nîmes #1"}), dim=3)).save(path := tmp_path / "fit.ordination")
    again = skbio.io.read(str(path), into=skbio.OrdinationResults)
    assert tuple(again.samples.index) == fit.labels and np.allclose(again.samples, fit.coords)
    assert np.allclose(again.eigvals, (fit.coords**2).sum(0)) and again.proportion_explained.isna().all()
    with pytest.raises(hb.InputError, match="cannot hold the label"):
        nmds(COUNTS.rename({"1": "a\tb"})).save(path)


def test_scikit_bio_gets_species_and_a_warning_of_other_geometries():
    species = (fit := nmds()).species_scores(COUNTS)
    assert np.allclose(fit.to_skbio(species=species).features, species)
    with pytest.warns(hb.InputWarning, match="not the hilbert ones"):
        assert nmds(geometry="hilbert").to_skbio().samples.shape == (14, 2)


@pytest.mark.parametrize("name", [None, "use"])
def test_the_legend_has_the_name_of_the_groups_or_none(fit, name):
    legend = fit.plot_ordination(groups=VARIABLES.use.rename(name)).get_legend()
    assert legend.get_title().get_text() == (name or "")


def test_the_figure_shows_what_it_is_given(fit):
    variables, species = fit.fit_variables(VARIABLES), fit.species_scores(COUNTS).rename({"sp0": "$x^$"})
    ax = fit.plot_ordination(groups=VARIABLES.use[::-1], variables=variables, species=species, labels=["5"])
    ax.figure.canvas.draw()
    assert f"{fit.scores['stress1']:.3f}" in ax.get_title() and len(ax.patches) == 3
    hull = ax.patches[0].get_xy()
    assert cdist(hull, fit.coords[VARIABLES.use == "a"]).min(1).max() < 1e-6
    tips = np.array([text.xy for text in ax.texts if not text.get_text()])
    assert np.allclose(
        tips / tips[0, 0] * (arrows := vegan("arrows", 2) * vegan("r2")[:2, None] ** 0.5)[0, 0], arrows
    )
    names = [text for text in ax.texts if text.get_text()]
    assert {"wet", "noise", "5", "$x^$"} <= {text.get_text() for text in names}
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(names, 2))


@pytest.mark.parametrize(("name", "dim"), [("hilbert", 1), ("hilbert", 3), ("hyperboloid", 2), ("l1", 2)])
def test_the_figure_works_in_other_spaces(name, dim):
    fit = nmds(geometry=name, dim=dim)
    parts = {"variables": fit.fit_variables(VARIABLES), "resampled": fit.resample(COUNTS, 3)}
    ax = fit.plot_ordination(groups=["lone", *"ab" * 6, "b"], outline="ellipse", axes=(2, 1), **parts)
    assert len(ax.patches) == 3 + 14 and ax.get_xlabel() == "NMDS2"


def test_the_shepard_plot_takes_the_counts_and_draws_the_regression():
    (line,) = (ax := (fit := nmds()).plot_shepard(COUNTS)).lines
    true, fitted = np.asarray(ax.collections[0].get_offsets()).T
    assert true.max() <= 1 and (np.diff(line.get_xydata(), axis=0) >= 0).all()
    assert (
        0 < line.get_ydata()[-1] <= fitted.max() + 1e-9 and f"{fit.scores['stress1']:.3f}" in ax.get_title()
    )


def test_the_command_does_the_whole_job(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    COUNTS.rename(columns={"sp0": "=1+1"}).to_csv("counts.csv")
    VARIABLES[::-1].to_csv("sites.csv")
    words = "ordinate counts.csv --metadata sites.csv --groups use -o xy.csv --fitted r2.csv"
    words += " --species species.tsv"
    assert main(f"{words} --plot nmds.svg --shepard shepard.png --labels --resample 3 --json".split()) == 0
    said = json.loads(capsys.readouterr().out)
    assert (
        said["scores"]["stress1"] == pytest.approx(vegan("stress")[0], abs=2e-5)
        and "found again" in said["verdict"]
    )
    assert (
        np.allclose(pd.read_csv("r2.csv").r2, vegan("r2"), atol=0.005) and said["variables"][2]["x0"] is None
    )
    assert (
        pd.read_csv("xy.csv").shape == (14, 3) and pd.read_csv("species.tsv", sep="\t").species[0] == "'=1+1"
    )
    assert "wet" in (tmp_path / "nmds.svg").read_text() and (tmp_path / "shepard.png").exists()


def test_a_saved_ordination_remembers_how_to_read_its_counts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    COUNTS.to_csv("counts.csv")
    assert main(["ordinate", "counts.csv", "--transform", "sqrt,wisconsin", "-o", "fit.npz"]) == 0
    assert main(["plot", "fit.npz", "--view", "shepard", "--data", "counts.csv", "-o", "shepard.png"]) == 0
    drawn = np.asarray(hb.load("fit.npz").plot_shepard("counts.csv").collections[0].get_offsets())[:, 0]
    assert abs(drawn[:, None] - vegan("wisconsin")).min(0).max() < 1e-9


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("blank.csv", "--blanks zero"),
        ("square.csv", "--kind distances"),
        ("counts.csv --groups use", "add --metadata"),
        ("counts.csv --metadata sites.csv --groups Use", "Did you mean 'use'"),
        ("counts.csv --metadata sites.csv --fitted sites.csv", "is the input"),
    ],
)
def test_the_command_names_what_to_change(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    square = pd.DataFrame(counts().distances(), SITES, SITES)
    for name, table in {
        "counts": COUNTS,
        "sites": VARIABLES,
        "blank": COUNTS[COUNTS > 0],
        "square": square,
    }.items():
        table.to_csv(f"{name}.csv")
    assert main(f"ordinate {words} -o out.csv".split()) == 2 and cause in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()
