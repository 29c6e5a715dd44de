"""Tables of samples and their metadata, in the forms that people keep them in."""

import io
import zipfile

import biom
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import FILES

import hilbert_nbdev as hb
from hilbert_nbdev._result.variables import as_table
from hilbert_nbdev.cli import main
from hilbert_nbdev.data._metadata import as_variables, read_metadata

PONDS = pd.read_csv(FILES / "ponds.csv", index_col=0)
COUNTS = {"kind": "compositions", "metric": "braycurtis"}


def each_way(path, **options):
    "The file, and what pandas and polars make of it."
    frames = pd.read_csv(path), pd.read_csv(path, index_col=0), pl.read_csv(path)
    return [hb.read(path, **options), *(hb.Dataset(frame, **options) for frame in frames)]


def with_totals(table, name="Total"):
    table = table.assign(**{name: table.sum(axis=1)})
    return pd.concat([table, table.sum().to_frame(name).T]).rename_axis("site")


@pytest.mark.parametrize(
    "text",
    [
        *(
            (FILES / f"{name}.csv").read_text()
            for name in ("ponds", "long", "species-in-rows", "with-environment")
        ),
        with_totals(PONDS).to_csv(),
        with_totals(PONDS, "Yhteensä").to_csv(),
        with_totals(PONDS.T).rename_axis("OTU").to_csv(),
        PONDS.assign(**{"class": [0, 1] * 9, "pH": np.linspace(5, 7, 18)}).to_csv(),
        pd.read_csv(FILES / "long.csv").assign(observer="ann").iloc[:, ::-1].to_csv(),
    ],
    ids=lambda text: text[:20],
)
def test_each_form_of_a_survey_gives_its_sites(write, text):
    expected = hb.Dataset(PONDS, **COUNTS)
    for dataset in each_way(write(text), **COUNTS):
        order = [dataset.labels.index(site) for site in expected.labels]
        assert len(dataset) == 18 and np.allclose(
            dataset.distances()[np.ix_(order, order)], expected.distances()
        )


@pytest.mark.parametrize(
    ("text", "cause", "settled", "shape"),
    [
        ("site,a,b\nx,1,2\ny,3,4\nTotal,2,3", r"'Total'.*drop=\['Total'\]", {"drop": "Total"}, (2, 2)),
        ("site,a,b\nx,1,2\ny,3,4\nTotal,2,3", r"drop=\[\]", {"drop": []}, (3, 2)),
        (
            "Species,fruit,insects\nrobin,1,2\nwren,3,4\njay,1,1",
            "samples='rows'",
            {"samples": "rows"},
            (3, 2),
        ),
        (PONDS.assign(A1=np.linspace(2.1, 9, 18)).to_csv(), r"drop=\['A1'\]", {"drop": ["A1"]}, (18, 12)),
        (PONDS.assign(Depth=7, Manure=2).to_csv(), "'Depth'", {"drop": ["Manure"]}, (18, 12)),
        ("site,species,count,visit\nx,a,1,p\nx,a,2,q\ny,b,1,r", "twice.*names=", {"names": "visit"}, (3, 2)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_two_readings_are_refused_until_an_argument_settles_them(write, text, cause, settled, shape):
    path = write(text)
    for load in (lambda **more: hb.read(path, **more), lambda **more: hb.Dataset(pd.read_csv(path), **more)):
        with pytest.raises(hb.InputError, match=cause):
            load(**COUNTS)
        facts = load(**COUNTS, **settled).info()
        assert (facts["nodes"], facts["columns"]) == shape


def test_a_part_of_a_closed_composition_is_never_the_environment():
    foods = pd.DataFrame({"moisture": [60.5, 12], "protein": [20, 8], "fat": [19.5, 80]})
    assert hb.Dataset(foods, "compositions").info()["columns"] == 3


def test_a_class_is_no_feature_in_the_fit_or_in_new_rows():
    table = pd.DataFrame({"x": [0.5, 3.5, 6.5], "y": [0.0, 4, 8], "class": [0, 90, 0]})
    assert hb.Dataset(table, "features", drop=[]).distances()[0, 1] > 90
    with pytest.warns(hb.InputWarning, match="'class'.*dropped"):
        fit = hb.embed(table, "euclidean", 2, kind="features")
    assert fit.distance(0, 1) == pytest.approx(5, rel=1e-3)
    assert np.allclose(fit.transform(table[1:2]), fit.coords[1], atol=0.01)


def test_each_read_counts_once_at_its_finest_rank(write):
    table = pd.read_csv(FILES / "all-ranks.txt", sep="\t", skiprows=1, index_col=0)
    species = hb.Dataset(table[table.index.str.contains("s__")].T.to_numpy(), **COUNTS)
    assert np.allclose(hb.read(FILES / "all-ranks.txt", **COUNTS).distances(), species.distances())
    for first, expected in ((10, [4, 6]), (3, [3, 6])):  # with its children's reads, and without
        found = hb.read(write(f"taxon,x,y\nk__A,{first},5\nk__A|p__B,6,5"), **COUNTS)
        assert found._form.values[0].tolist() == expected


def test_a_count_table_of_mothurs_has_its_samples_on_top():
    assert hb.read(FILES / "full.count_table", **COUNTS).labels == ("A", "B", "C")


def test_a_new_site_may_lack_a_species():
    fit, new = hb.embed(PONDS, "euclidean", 2, **COUNTS), PONDS.iloc[[4]].set_axis(["new"])
    assert np.allclose(fit.transform(new.drop(columns="snail_2")), fit.transform(new.assign(snail_2=0)))
    with pytest.raises(hb.InputError, match="no column 'slug'"):
        fit.transform(new.rename(columns={"snail_2": "slug"}))


def values(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("meta_comment_row.tsv", "ph", [5.5, 6, 7]),
        ("meta_none_class.csv", "grazing", ["none", "none", "none", "light"]),
        ("meta_types_case.tsv", "plot", ["1", "1", "2"]),
        ("meta_q2_missing.tsv", "ph", [5.5, None, 7]),
        ("meta_short_row.tsv", "ph", [5.5, None, 7]),
        ("meta_thousands.csv", "height", [120, 1400, 35, 2210]),
        ("meta_two_numbers.tsv", "place", ["45.1 4.8", "48.8 2.3"]),
        ("meta_dotted_dates.tsv", "date", ["01.02.2020", "02.02.2020"]),
        ("class-none.csv", "fertiliser", ["None", "None"]),
    ],
)
def test_metadata_gets_its_types_from_a_file_or_a_frame(name, column, expected):
    gap = "\t" if name.endswith("tsv") else ";" if "thousands" in name else ","
    frame = pd.read_csv(FILES / name, sep=gap, index_col=0, dtype=str, keep_default_na=False).drop(
        "#s0", errors="ignore"
    )
    for table in (read_metadata(FILES / name), as_variables(frame)):
        assert values(table[column])[: len(expected)] == expected


@pytest.mark.parametrize(
    "top", [" #SampleID \tph\n", "Soil\tacidity\n#SampleID\tph\n", '"#SampleID"\t"ph"\n"#s0"\t4\n']
)
def test_qiimes_header_is_found(write, top):
    assert read_metadata(write(top + "s1\t5\ns2\t6\n")).to_dict() == {"ph": {"s1": 5, "s2": 6}}


def test_a_word_among_the_amounts_is_no_blank(write):
    with pytest.raises(hb.InputError, match="'about 3'"):
        hb.read(write("site,species,count\nx,a,about 3\nx,b,2\ny,a,1"), blanks="zero", **COUNTS)


def test_faults_of_metadata_are_named(write):
    with pytest.raises(hb.InputError, match=r"Line 2 has no label.*units"):
        read_metadata(write("id,depth\n,m\na,3"))
    with pytest.raises(hb.InputError, match="title 'ph'"):
        read_metadata(FILES / "meta_same_title.csv")
    with pytest.raises(hb.InputError, match="declared numeric, but holds 'acid'"):
        read_metadata(write("id\tph\n#q2:types\tnumeric\na\tacid"))
    with pytest.warns(hb.InputWarning, match="encoding="):
        read_metadata(FILES / "meta_cp1251.csv")


def test_variables_are_matched_by_a_column_of_labels():
    fit = hb.embed(PONDS, "euclidean", 2, **COUNTS)
    table = pd.DataFrame({"site": PONDS.index, "along": fit.coords[:, 0]})[::-1].reset_index(drop=True)
    for held in (table, pl.DataFrame(table.to_dict("list"))):
        assert fit.fit_variables(held).r2.to_dict() == {"along": pytest.approx(1)}


def test_numbers_that_were_made_text_are_classes():
    table = as_variables(pd.DataFrame({"plot": ["1", "2"], "pH": ["5.5", "not collected"]}), is_typed=True)
    assert table.dtypes.astype(str).tolist() == ["category", "float64"]


def test_metadata_on_another_sheet(tmp_path):
    book, fitted = str(FILES / "survey.xlsx"), tmp_path / "fitted.csv"
    assert main(["ordinate", book, "--metadata", book, "--fitted", str(fitted)]) == 0
    assert pd.read_csv(fitted, index_col=0).index.tolist() == ["moisture", "shade"]


def artifact(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("0a1b/metadata.yaml", "uuid: 0a1b\n")
        archive.writestr("0a1b/provenance/metadata.yaml", "uuid: 0a1b\n")
        archive.writestr(f"0a1b/data/{name}", content)
    return buffer.getvalue()


def test_qiime_artifacts(write):
    with h5py.File(buffer := io.BytesIO(), "w") as store:
        biom.Table(np.array([[6, 0], [2, 2]]), ["f1", "f2"], ["a", "b"]).to_hdf5(store, "test")
    for name, content, options in (
        ("feature-table.biom", buffer.getvalue(), COUNTS),
        ("distance-matrix.tsv", "\ta\tb\na\t0\t0.6\nb\t0.6\t0\n", {}),
        ("tree.nwk", "(a:0.5,b:0.1)root;\n", {}),
    ):
        dataset = hb.read(write(artifact(name, content), "x.qza"), **options)
        assert dataset.labels == ("a", "b") and dataset.distances()[0, 1] == pytest.approx(0.6)
    taxonomy = write(artifact("taxonomy.tsv", (FILES / "lineages.tsv").read_text()), "x.qza")
    assert hb.embed_hierarchy(taxonomy).ancestors("f4") == ["p__Bora", "d__Alba"]
    with pytest.raises(hb.InputError, match=r"artifact of 'dna-sequences\.fasta'"):
        hb.read(write(artifact("dna-sequences.fasta", ">a\nACGT")))


def test_an_ordination_that_we_wrote_reads_back(tmp_path):
    (fit := hb.embed(PONDS, "euclidean", 2, **COUNTS)).save(path := tmp_path / "ponds.ordination")
    assert hb.read(path).labels == fit.labels and np.allclose(hb.read(path).distances(), fit.pairwise())


def test_a_name_to_drop_must_be_there(tmp_path):
    (edges := tmp_path / "edges.csv").write_text("source,target,oneway\na,b,yes\n")
    (matrix := tmp_path / "matrix.csv").write_text(",a,b\na,0,2\nb,2,0\n")
    for attempt in (
        lambda: hb.Dataset(PONDS, **COUNTS, drop=["dpeth"]),
        lambda: hb.Dataset(PONDS.to_numpy(), **COUNTS, drop=["dpeth"]),
        lambda: hb.read(FILES / "ponds.csv", **COUNTS, drop=["dpeth"]),
        lambda: hb.read(edges, drop=["dpeth"]),
        lambda: hb.read(matrix, drop=["dpeth"]),
    ):
        with pytest.raises(hb.InputError, match=r"'dpeth'.*names no column"):
            attempt()


def test_the_number_of_a_column_drops_that_column_alone(tmp_path):
    values = np.arange(20).reshape(5, 4) ** 2 + 0.5
    np.savetxt(path := tmp_path / "plain.csv", values, delimiter=",")
    expected = hb.Dataset(np.delete(values, 1, axis=1), "features").distances()
    for data in (
        hb.read(path, kind="features", drop=["2"]),
        hb.Dataset(pd.DataFrame(values), "features", drop=["2"]),
    ):
        np.testing.assert_allclose(data.distances(), expected)


def test_categories_are_no_features_even_if_numbered():
    frame = pd.DataFrame({"x": [0.0, 3.0], "y": [0.5, 4.5], "soil": pd.Categorical([1, 7])})
    assert hb.Dataset(frame, "features").distances()[0, 1] == 5


def test_a_series_by_site_and_species_is_a_long_table():
    long = PONDS.rename_axis(index="site", columns="species").stack()
    np.testing.assert_allclose(
        hb.Dataset(long, **COUNTS).distances(), hb.Dataset(PONDS, **COUNTS).distances()
    )


@pytest.mark.parametrize("labels", [("s3", "s1", "s2", "s4"), (3, 1, 2, 4)])
@pytest.mark.parametrize("order", [["soil", "site", "pH"], ["site", "soil", "pH"]])
@pytest.mark.parametrize("has_row_numbers", [False, True])
def test_the_labels_of_metadata_may_be_in_any_column(labels, order, has_row_numbers, tmp_path):
    columns = {"soil": ["wet", "wet", "dry", "dry"], "site": labels, "pH": [5.5, 6.5, 7.5, 8.5]}
    frame = pd.DataFrame(columns, range(1, 5))[order]
    frame.to_csv(path := tmp_path / "sites.csv", index=has_row_numbers)
    for given in (path, frame, pl.DataFrame(frame.to_dict("list"))):
        table = as_table(given, tuple(sorted(labels)))
        assert table.columns.tolist() == ["soil", "pH"]
        assert table.rename(index=str).pH[str(labels[0])] == 5.5


def test_a_row_of_merged_titles_above_metadata_is_refused(tmp_path):
    (path := tmp_path / "sites.csv").write_text(
        "Where,,Soil,\nsite,wood,pH,depth\ns1,oak,5,1\ns2,ash,6,2\ns3,ash,7,2\n"
    )
    with pytest.raises(hb.InputError, match="a second header"):
        read_metadata(path)
