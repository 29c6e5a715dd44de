"""From a table of reads to a statement about its groups: depth, UniFrac, the two tests and the command."""

import io
import json
import pickle
import warnings
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import skbio
from conftest import vegan
from scipy import sparse
from scipy.stats import false_discovery_control

import hilbert_nbdev as hb
from hilbert_nbdev._result.fitted import held_data
from hilbert_nbdev.cli import main
from hilbert_nbdev.data._kinds import compositions as count_metrics
from hilbert_nbdev.data._kinds import features
from hilbert_nbdev.data._kinds.form import Request

RNG = np.random.default_rng(0)
SAMPLES = pd.DataFrame(
    {"site": list("abc") * 8, "subject": np.repeat(list("pqrstuvw"), 3), "diet": np.repeat(["x", "y"], 12)},
    pd.Index([f"s{n}" for n in range(24)], name="id"),
).assign(age=np.repeat(RNG.uniform(20, 60, 8).round(), 3))
AMOUNTS = np.exp(RNG.normal(0, 2, 40) + np.tile(RNG.normal(size=(3, 40)), (8, 1)) + RNG.normal(size=(24, 40)))
READS = pd.DataFrame(
    RNG.multinomial(RNG.integers(1500, 4000, 24), AMOUNTS / AMOUNTS.sum(1, keepdims=True)),
    SAMPLES.index,
    [f"{0xABCDEF12 + n:x}" * 4 for n in range(40)],
)
SHALLOW = READS.mul([0, 0.1, *[1] * 22], axis=0).astype(int)
UNIFRAC = ["unweighted_unifrac", "weighted_unifrac", "weighted_normalized_unifrac"]


def newick(names):
    clades, rng = [*names, "unseen"], np.random.default_rng(1)
    while len(clades) > 1:
        clades.append(
            "({},{})".format(*(f"{clades.pop(rng.integers(len(clades)))}:{rng.random():.3f}" for _ in "ab"))
        )
    return clades[0] + ";"


def tree_node(text):
    return skbio.TreeNode.read(io.StringIO(text))


TREE = newick(READS.columns)


def ordinate(table=READS, **options):
    return hb.ordinate(table, restarts=2, **options)


def measured(fit):
    return held_data(fit).distances()


def bray_curtis(table):
    return hb.Dataset(table, "compositions", metric="braycurtis")


@pytest.fixture(scope="module")
def fit():
    return ordinate()


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("Agg")
    yield
    plt.close("all")


def test_the_tests_are_vegans():
    tests = hb.compare_groups(bray_curtis(vegan("counts", 14)), vegan("use"))
    assert list(tests.index) == ["permanova", "dispersion"] and list(tests) == ["F", "r2", "p", "n"]
    assert [*tests.loc["permanova", ["F", "r2"]], tests.F["dispersion"]] == pytest.approx(
        vegan("groups"), rel=1e-5
    )


def test_p_is_the_share_of_all_splits_that_do_as_well():
    heights, groups = np.array([0.0, 1, 2, 7, 3, 8, 9, 12]), [0] * 4 + [1] * 4
    gaps = [abs(2 * sum(half) - heights.sum()) for half in combinations(heights, 4)]
    tests = hb.compare_groups(abs(heights[:, None] - heights), groups, permutations=20_000)
    assert tests.p["permanova"] == pytest.approx(np.mean(np.array(gaps) >= gaps[0]), abs=0.01)


def test_every_form_of_the_data_and_of_the_groups_gives_the_same(fit):
    shares = bray_curtis(READS).transformed("relative")
    expected = hb.compare_groups(fit, SAMPLES.site)
    assert expected.F["permanova"] == pytest.approx(
        skbio.stats.distance.permanova(shares.to_skbio(), SAMPLES, "site", 0)["test statistic"]
    )
    forms = [
        (shares, SAMPLES.site[::-1]),
        (shares.to_skbio(), SAMPLES.site.to_dict()),
        (1e200 * shares.distances(), SAMPLES.site.tolist()),
        (pickle.loads(pickle.dumps(fit)), SAMPLES.site.to_numpy()),
    ]
    assert all(np.allclose(hb.compare_groups(*each), expected) for each in forms)
    assert pickle.loads(pickle.dumps(expected)).attrs["verdict"] in " ".join(repr(expected).split())


def test_pairs_are_tested_on_their_own_samples_and_corrected(fit):
    groups = SAMPLES.subject.where(SAMPLES.subject < "s", SAMPLES.site)
    tests, distances = hb.compare_groups(fit, groups, pairwise=True), measured(fit)
    alone = {}
    for a, b in combinations(sorted(set(groups)), 2):
        rows = groups.isin([a, b]).to_numpy()
        alone[f"permanova: {a} vs {b}"] = hb.compare_groups(
            distances[rows][:, rows], list(groups[rows])
        ).iloc[0]
    alone = pd.DataFrame(alone).T
    assert len(tests) == 2 + 2 * 15
    assert np.allclose(tests.loc[alone.index], alone.assign(p=false_discovery_control(alone.p)))


@pytest.mark.parametrize("design", ["subjects", "within subjects"])
def test_repeated_samples_give_one_false_alarm_in_twenty(design):
    rng, alarms = np.random.default_rng(0), []
    for seed in range(200):
        people = np.arange(16).repeat(rng.integers(2, 8, 16))
        points = hb.Dataset(
            rng.normal(size=(16, 6))[people] + rng.normal(0, 0.5, (len(people), 6)), "features"
        )
        # Within subjects, some people give mostly one kind of sample.
        groups = people < 4 if design == "subjects" else rng.random(len(people)) < 0.1 + 0.8 * (people < 8)
        tests = hb.compare_groups(points, groups, subjects=people, permutations=59, seed=seed)
        alarms.append([*tests.p, hb.compare_groups(points, groups, permutations=59).p["permanova"]])
    permanova, dispersion, ignored = np.mean(np.array(alarms) <= 0.05, axis=0)
    assert 0.015 < permanova < 0.1 and dispersion < 0.1 and ignored > 0.5
    assert tests.attrs["permuted"] == design


def test_variables_get_the_permutations_that_suit_them(fit):
    with pytest.warns(hb.InputWarning, match="respect the subjects in 'subject'"):
        found = fit.fit_variables(SAMPLES)
    assert found.permuted.tolist() == ["within subjects", "samples", "subjects", "subjects"]
    assert found.equals(fit.fit_variables(SAMPLES, subjects="subject"))
    assert found.loc[["age"]].equals(fit.fit_variables(SAMPLES.age, subjects=SAMPLES.subject[::-1]))
    assert fit.fit_variables(SAMPLES, subjects=False).r2.equals(found.r2)


def test_a_variable_of_whole_subjects_gives_one_false_alarm_in_twenty():
    rng = np.random.default_rng(0)
    people = np.arange(14).repeat(rng.integers(2, 12, 14))
    points = rng.normal(size=(14, 2))[people] + rng.normal(0, 0.3, (len(people), 2))
    plane, noise = (
        hb.embed(points, "euclidean", 2, kind="features"),
        pd.DataFrame(rng.normal(size=(14, 300))[people]),
    )
    alarms = [
        np.mean(plane.fit_variables(noise, subjects=each, permutations=99).p <= 0.05)
        for each in (people, None)
    ]
    assert 0.02 < alarms[0] < 0.09 < 0.4 < alarms[1]


@pytest.mark.parametrize(
    ("shift", "spread", "words"),
    [
        (2, 1, "no sign that"),
        (2, 4, "so does their spread"),
        (0, 2, "more variable"),
        (0, 1, "no evidence that the"),
    ],
)
def test_the_verdict_follows_both_tests(shift, spread, words):
    cloud = np.random.default_rng(0).normal(size=(20, 5))
    cloud -= cloud.mean(0)
    points = hb.Dataset(np.vstack([cloud, shift - spread * cloud]), "features")
    assert words in hb.compare_groups(points, [0] * 20 + [1] * 20).attrs["verdict"]


def test_too_few_subjects_are_not_taken_for_no_effect():
    points = hb.Dataset(np.arange(20.0)[:, None], "features")
    tests = hb.compare_groups(points, np.arange(20) // 10, subjects=np.arange(20) // 5)
    assert tests.p["permanova"] == pytest.approx(1 / 3, abs=0.05) and "cannot tell" in tests.attrs["verdict"]


def test_samples_without_a_group_are_named_and_a_lone_one_has_no_spread(fit):
    groups = SAMPLES.site.mask(SAMPLES.index == "s3").mask(SAMPLES.index == "s4", "alone")
    with pytest.warns(hb.InputWarning, match="no group.*'s3'"):
        assert hb.compare_groups(fit, groups).n.tolist() == [23, 22]


def test_shallow_samples_are_dropped_once_and_named(tmp_path):
    with pytest.warns(hb.InputWarning, match=r"2 of the 24.*'s0' \(0\), 's1' \(\d+\)"):
        fit = ordinate(SHALLOW, min_depth=1000)
    assert np.array_equal(fit.coords, ordinate(READS[2:]).coords)
    assert f"from {READS[2:].sum(axis=1).min():,} to {READS[2:].sum(axis=1).max():,}" in fit._repr_html_()
    fit.save(tmp_path / "fit.npz")
    again = hb.load(tmp_path / "fit.npz", data=SHALLOW)
    assert hb.compare_groups(again, SAMPLES.site).n["permanova"] == 22
    assert len(again.plot_ordination(groups=SAMPLES.site).collections[0].get_offsets()) == 22
    assert again.fit_variables(SAMPLES.age).n["age"] == 22 and len(again.species_scores(SHALLOW, top=3)) == 3
    with pytest.raises(hb.InputError, match="needs 1,000"):
        fit.transform(SHALLOW[1:2])


def test_rarefying_is_seeded_and_comes_out_the_same_again(tmp_path):
    fit = ordinate(rarefy=500, metric="jaccard")
    drawn = held_data(fit)._form.values
    assert (drawn.sum(1) == 500).all() and (drawn <= READS).all(axis=None)
    assert not np.array_equal(measured(fit), measured(ordinate(rarefy=500, metric="jaccard", seed=1)))
    reversed_table = READS.iloc[::-1, ::-1]
    assert np.array_equal(
        measured(ordinate(reversed_table, rarefy=500, metric="jaccard"))[::-1, ::-1], measured(fit)
    )
    fit.save(tmp_path / "fit.npz")
    assert np.array_equal(measured(hb.load(tmp_path / "fit.npz", data=reversed_table)), measured(fit))
    assert "rarefied to 500" in repr(fit)


@pytest.mark.parametrize("metric", UNIFRAC)
def test_unifrac_is_scikit_bios(write, metric):
    options = {"normalized": True} if "normalized" in metric else {}
    theirs = skbio.diversity.beta_diversity(
        metric.replace("_normalized", ""), READS.to_numpy(), tree=tree_node(TREE), taxa=list(READS), **options
    )
    for tree in (write(TREE), tree_node(TREE)):
        fit = ordinate(metric=metric, tree=tree)
        assert np.allclose(measured(fit), theirs.data)
    assert fit.neighbors_at(fit.transform(READS[5:6]), k=1)[0][0][1] < 0.5 * np.median(fit.pairwise())


def test_the_tree_is_saved_only_with_the_data(tmp_path):
    fit = ordinate(metric="unifrac", tree=tree_node(TREE))
    fit.save(tmp_path / "bare.npz")
    fit.save(tmp_path / "whole.npz", keep_data=True)
    assert READS.columns[0].encode() not in (tmp_path / "bare.npz").read_bytes()
    assert np.array_equal(measured(hb.load(tmp_path / "whole.npz")), measured(fit))
    with pytest.raises(hb.InputError, match="keep_data=True"):
        hb.load(tmp_path / "bare.npz", data=READS)


@pytest.mark.parametrize("metric", count_metrics.COUNT_METRICS)
@pytest.mark.parametrize("steps", [(), ("log", "wisconsin")])
def test_a_wide_sparse_table_stays_sparse_and_gives_the_same(monkeypatch, metric, steps):
    table = np.vstack([READS // 20, READS[:1] // 20])
    expected = hb.Dataset(table, "compositions", metric=metric).transformed(*steps).distances()
    monkeypatch.setattr(count_metrics, "_MOST_DENSE_SPECIES", 10)
    monkeypatch.setattr(features, "_MOST_AT_ONCE", 0)
    monkeypatch.setattr("hilbert_nbdev.geometry._inputs._TILE", 10)
    data = hb.Dataset(sparse.csr_array(table), "compositions", metric=metric).transformed(*steps)
    assert sparse.issparse(data._form.metric.prepare(data._form.values))
    assert np.allclose(found := data.distances(), expected) and found[0, -1] == 0
    source = data._form.sampled(Request())
    assert np.allclose(source.rows(slice(None)), expected) and data._form.twins(source, Request())[-1] == 0


def test_a_dataset_keeps_only_what_was_named_for_it(fit):
    assert np.array_equal(ordinate(hb.Dataset(READS, "compositions")).coords, fit.coords)
    record = ordinate(hb.Dataset(READS, "compositions", metric="hellinger").transformed("log")).record
    assert (record["metric"], record["transforms"]) == ("hellinger", ("log",))
    assert ordinate(transform="none").record["transforms"] == ()


def test_an_ordination_holds_data_of_any_size(monkeypatch):
    monkeypatch.setattr("hilbert_nbdev._result.record._MOST_MATRIX_POINTS", 5)
    matrix = bray_curtis(READS).to_skbio()
    assert hb.compare_groups(ordinate(matrix), SAMPLES.site).equals(hb.compare_groups(matrix, SAMPLES.site))


def test_diagnostics_use_the_table_that_is_held(fit):
    assert fit.resample(repeats=2).equals(fit.resample(READS, 2))
    assert np.allclose(fit.species_scores(), fit.species_scores(READS.div(READS.sum(axis=1), axis=0)))
    assert [each.__name__ for each in hb.Embedding.__mro__] == ["Embedding", "Record", "object"]


def test_the_most_telling_species_are_common_and_far_from_the_centre():
    table = pd.DataFrame(
        {"everywhere": 90, "rare": [1, 0, 0, 0], "left": [40, 30, 0, 0], "right": [0, 0, 9, 19]}
    )
    line = hb.embed([[0], [1], [2], [3]], "euclidean", 1, kind="features")
    assert list(line.species_scores(table, top=2).index) == ["left", "right"]


@pytest.mark.parametrize(
    "text",
    [
        "Feature ID\tTaxon\tConfidence\n{}\tk__Bacteria; g__Blautia; s__\t0.9\n{}\tUnassigned\t0.5\n",
        "OTU\tSize\tTaxonomy\n{}\t9\tBacteria(100);Blautia(98);Blautia_unclassified(98);\n{}\t4\tunknown(100);\n",
        ",Kingdom,Genus,Species\n{},Bacteria,Blautia,NA\n{},NA,NA,NA\n",
        "{}\tk__Bacteria; g__Blautia; s__\n{}\tk__; g__; s__\n",
    ],
    ids=["qiime", "mothur", "dada2", "no header"],
)
def test_a_taxonomy_names_the_species_in_the_figure(fit, write, text):
    table = READS.iloc[:, [3, 7]] + 1
    species = fit.species_scores(table, taxonomy=write(text.format(*table.columns)))
    assert species.taxon.tolist() == ["Blautia", ""]
    assert {each.get_text() for each in fit.plot_ordination(species=species).texts} == {
        "Blautia",
        "abcdef19…",
    }


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ordinate(min_depth=10**6), "No sample has a depth of 1,000,000"),
        (lambda: ordinate(SHALLOW), "'s0' is empty"),
        (lambda: ordinate(READS + 0.5, rarefy=10), "whole counts"),
        (lambda: ordinate(rarefy=0), "rarefy must be"),
        (lambda: ordinate(metric="unifrac"), "needs a phylogeny"),
        (lambda: ordinate(tree=tree_node(TREE)), "Only UniFrac"),
        (
            lambda: ordinate(metric="unifrac", tree=tree_node(newick(READS.columns[1:]))),
            "1 of the table's 40",
        ),
        (lambda: ordinate(metric="unifrac", tree=tree_node("((a:1,b:1):1,c:1,d:1);")), "has no root"),
        (lambda: ordinate(1 - np.eye(5)), "kind='distances'"),
        (lambda: ordinate(1 - np.eye(5), kind="distances", rarefy=3), "rarefy is for a table of counts"),
        (lambda: hb.compare_groups(bray_curtis(READS), ["a"] * 24), "at least two groups"),
        (lambda: hb.compare_groups(bray_curtis(READS), range(24)), "a group of their own"),
        (lambda: hb.compare_groups(bray_curtis(READS), "site"), "not a name"),
        (lambda: hb.compare_groups(bray_curtis(READS), ["a", "b"]), "each of the 24"),
        (lambda: hb.compare_groups(bray_curtis(READS), SAMPLES.site.reset_index(drop=True)), "only numbered"),
        (lambda: hb.compare_groups([1, 2, 3, np.nan, 5, 6], list("aabb")), "from 1 to 2 is unknown"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(hb.InputError, match=cause):
        call()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SHALLOW.to_csv("reads.csv")
    SAMPLES.to_csv("samples.csv")
    (tmp_path / "tree.nwk").write_text(TREE)
    pd.Series("k__Bacteria; g__=Genus", READS.columns.rename("Feature ID"), name="Taxon").to_csv("taxa.csv")

    def run(words):
        start = "ordinate reads.csv --metadata samples.csv --restarts 2 --min-depth 1000"
        with warnings.catch_warnings(action="always"):
            assert main(f"{start} {words}".split()) == 0
        return capsys.readouterr()

    return run


def test_the_command_is_the_twin_of_the_two_calls(command, tmp_path):
    words = "--groups site --pairwise --tree tree.nwk --metric weighted_unifrac --rarefy 900 --seed 3"
    said = command(f"{words} --json -o fit.npz --tests tests.csv")
    with pytest.warns(hb.InputWarning, match="were dropped"):
        fit = ordinate(
            "reads.csv", metric="weighted_unifrac", tree="tree.nwk", rarefy=900, min_depth=1000, seed=3
        )
    tests = hb.compare_groups(fit, SAMPLES.site, subjects=SAMPLES.subject, pairwise=True, seed=3)
    assert np.array_equal(hb.load("fit.npz").coords, fit.coords)
    assert np.allclose(pd.read_csv("tests.csv", index_col=0), tests)
    found = json.loads(said.out)
    assert found["dropped"] == ["s0", "s1"] and found["groups"]["permuted"] == "within subjects"
    assert "match no site" not in said.err


def test_the_command_prints_the_tests_and_only_the_variables_asked_for(command, tmp_path):
    said = command("--groups diet --taxonomy taxa.csv --species species.csv --plot nmds.svg").out
    assert "permanova" in said and "8 whole subjects" in said and "age" not in said
    assert 0 < (tmp_path / "nmds.svg").read_text().count("=Genus") <= 8
    assert set(pd.read_csv("species.csv").taxon) == {"'=Genus"}
    said = command("--groups diet --no-subjects --variables age,diet").out
    assert "taken as independent" in said and "\nage " in said and "\ndiet " not in said


def test_a_study_with_many_columns_prints_none_unasked(command):
    pd.DataFrame(RNG.normal(size=(24, 30)), SAMPLES.index).add_prefix("column").to_csv("samples.csv")
    said = command("--fitted all.csv")
    assert "column7" not in said.out and "--variables" in said.err and len(pd.read_csv("all.csv")) == 30
