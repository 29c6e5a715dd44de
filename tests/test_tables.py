"""Tables and matrices that are fitted without an array of all their distances."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import hilbert_nbdev as hb
from hilbert_nbdev.data._kinds.form import Request
from hilbert_nbdev.data._sources.source import MOST_DENSE

RNG = np.random.default_rng(0)
TABLE = RNG.normal(size=(6, 20))[RNG.integers(6, size=700)] + RNG.normal(0, 0.7, (700, 20))
COUNTS = RNG.poisson(np.exp(TABLE))


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "options",
    [
        *({"kind": "features", "metric": name} for name in (None, "cosine", "cityblock", "braycurtis")),
        *({"kind": "features", "metric": name} for name in ("seuclidean", "mahalanobis")),
        *(
            {"kind": "compositions", "metric": name, "zeros": "pseudocount=0.5"}
            for name in ("hilbert", "aitchison", "funk")
        ),
    ],
    ids=str,
)
def test_sampled_rows_are_those_of_the_whole_matrix(store, options):
    whole, rows = hb.Dataset(COUNTS[:200], **options).distances(), np.array([150, 3, 77])
    source = hb.Dataset(store(COUNTS[:200]), **options)._form.sampled(Request(keep_direction=True))
    assert np.allclose(source.rows(rows), whole[rows])
    assert np.allclose(source.transposed().rows(rows), whole.T[rows])


@pytest.mark.parametrize("geometry", ["hilbert", "euclidean", "hyperboloid"])
@pytest.mark.parametrize(("table", "kind"), [(TABLE, "features"), (np.exp(TABLE), "compositions")])
def test_sampled_stress_is_close_to_the_dense_fit(geometry, table, kind):
    true = hb.Dataset(table, kind).distances()
    dense, sampled = (hb.embed(table, geometry, kind=kind, sampled=each) for each in (False, True))
    assert np.mean((sampled.pairwise() - true) ** 2) < 1.15 * dense.scores["stress"]  # seeds differ by 10%
    assert (dense.estimated_from, sampled.estimated_from) == (None, 70)


def test_any_number_of_threads_gives_the_same_fit():
    table = np.random.default_rng(0).normal(size=(3000, 5))
    alone, together = (hb.embed(table, kind="features", sampled=True, effort=0.02, threads=t) for t in (1, 3))
    assert np.array_equal(alone.coords, together.coords) and alone.scores == together.scores


def test_a_large_sparse_table_is_sampled_and_stays_sparse():
    table = sparse.random_array((n := MOST_DENSE + 1, 20_000), density=5e-4, rng=0, format="csr")
    hb.embed(table[:300], kind="features", sampled=True, effort=0.01)  # so that compiling is not counted
    fit, peak = peak_of(lambda: hb.embed(table, dim=2, kind="features", effort=0.002))
    assert fit.estimated_from and peak < 4 * n**2


def test_a_mapped_table_is_not_copied(tmp_path):
    np.save(tmp_path / "long.npy", np.random.default_rng(0).random((20_000, 500), np.float32))
    table, rows = np.load(tmp_path / "long.npy", mmap_mode="r"), np.array([7, 19_999])
    hb.embed(table[:50], kind="features", sampled=True, effort=0.01)
    found, peak = peak_of(lambda: hb.Dataset(table, "features")._form.table_rows().rows(rows))
    assert np.allclose(found, cdist(table[rows], table)) and peak < table.nbytes / 4


def test_a_mapped_matrix_is_sampled_where_it_lies(tmp_path):
    np.save(tmp_path / "square.npy", true := cdist(TABLE, TABLE))
    mapped = hb.embed(np.load(tmp_path / "square.npy", mmap_mode="r"), sampled=True, effort=0.3)
    assert np.mean((mapped.pairwise() - true) ** 2) < 1.15 * hb.embed(true, effort=0.3).scores["stress"]


def test_a_row_with_no_distance_is_named():
    table = np.abs(TABLE)
    table[123] = 0
    with pytest.raises(hb.InputError, match="cosine distance from 123"):
        hb.embed(table, kind="features", metric="cosine", sampled=True)


@pytest.mark.parametrize("loss", ["stress", "kl"])
def test_a_sampled_fit_resumes_saves_and_places_new_points(tmp_path, loss):
    options = dict(data=TABLE[:600], loss=loss, kind="features", sampled=True, effort=0.1)
    hb.embed(**options, checkpoint=tmp_path / "state.npz", callback=lambda now: now.step > now.steps / 2)
    fit = hb.embed(**options, checkpoint=tmp_path / "state.npz")
    assert np.array_equal(fit.coords, hb.embed(**options).coords)
    with pytest.raises(hb.InputError, match="data"):
        hb.embed(**options | {"data": TABLE[1:601]}, checkpoint=tmp_path / "state.npz")

    fit.save(tmp_path / "fit.npz")
    loaded, true = hb.load(tmp_path / "fit.npz"), cdist(TABLE[600:620], TABLE[:600])
    assert loaded.estimated_from == 60
    assert np.corrcoef(loaded.distances_from(loaded.transform(true)).ravel(), true.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_the_estimator_samples_and_transforms(store):
    model = hb.Embedder(3, geometry="euclidean", sampled=True, effort=0.1).fit(store(TABLE[:600, :3]))
    new = model.transform(store(TABLE[600:620, :3]))
    assert np.allclose(cdist(new, new), cdist(TABLE[600:620, :3], TABLE[600:620, :3]), atol=0.05)


@pytest.mark.parametrize("jobs", [1, 2])
def test_compare_samples(jobs):
    options = dict(seeds=1, kind="features", sampled=True, holdout=0.2, effort=0.1, jobs=jobs)
    result = hb.compare(TABLE[:, :2], ["l1", "euclidean"], 2, **options)
    assert (result.best.geometry, result.best.estimated_from) == ("euclidean", 70)
    assert result.table.held_out[1] < result.table.held_out[0] / 10
