"""Embedder keeps scikit-learn's contract."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import hilbert_nbdev as hb

X, y = load_iris(return_X_y=True)


@estimator_checks.parametrize_with_checks(
    [
        hb.Embedder(effort=0.05),
        hb.Embedder(metric="precomputed", effort=0.05),
        hb.Embedder(geometry="hyperboloid", loss="kl", output="distances", effort=0.05),
    ]
)
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "name", ["check_set_output_transform_pandas", "check_transformer_get_feature_names_out_pandas"]
)
def test_output_as_a_frame(name):
    getattr(estimator_checks, name)("Embedder", hb.Embedder(effort=0.05))


@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "seuclidean", "mahalanobis", "manhattan", "hilbert"]
)
def test_a_row_s_place_depends_on_that_row_alone(metric):
    embedder = hb.Embedder(metric=metric, effort=0.2)
    assert np.array_equal(embedder.fit_transform(X[50:]), embedder.transform(X[50:]))  # two rows are the same
    assert np.array_equal(
        pickle.loads(pickle.dumps(embedder)).transform(X[:1]), embedder.transform(X[:9])[:1]
    )


def test_a_search_over_a_pipeline():
    steps = hb.Embedder(output="distances", effort=0.2), KNeighborsClassifier(metric="precomputed")
    search = GridSearchCV(
        make_pipeline(*steps), {"embedder__geometry": ["hilbert", "l1"]}, cv=3, error_score="raise"
    )
    assert search.fit(X, y).best_score_ > 0.9


def test_precomputed_distances_are_split_on_both_axes():
    steps = (
        hb.Embedder(metric="precomputed", effort=0.2),
        KNeighborsClassifier(metric=hb.metric_of("hilbert")),
    )
    assert (
        cross_val_score(make_pipeline(*steps), pairwise_distances(X), y, cv=3, error_score="raise").mean()
        > 0.9
    )


def test_no_global_generator_is_touched():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    first, second = (hb.Embedder(random_state=None, effort=0.05).fit_transform(X) for _ in range(2))
    assert pickle.dumps(np.random.get_state()) == before and not np.allclose(first, second)  # noqa: NPY002


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_components": 0}, "n_components"),
        ({"random_state": -1}, "random_state"),
        ({"metric": "nope"}, "nope"),
        ({"output": "x"}, "output"),
        ({"zeros": "pseudocount=1"}, "zeros"),
    ],
)
def test_bad_parameters_name_their_cause(options, cause):
    with pytest.raises(hb.InputError, match=cause):
        hb.Embedder(**options).fit(X)
