"""What a type checker makes of the geometry's results. mypy checks this file; it is never run."""

from typing import Any, assert_type

import pandas as pd
from numpy.typing import NDArray
from torch import Tensor

import hilbert_nbdev as hb


def results(array: NDArray[Any], tensor: Tensor, frame: pd.DataFrame) -> None:
    assert_type(hb.clr([1, 2]), NDArray[Any])
    assert_type(hb.hilbert_distance(array, [1, 2]), NDArray[Any])
    assert_type(hb.hilbert_distance(array, tensor), Tensor)
    assert_type(hb.geodesic(array, array, tensor), Tensor)
    assert_type(hb.pairwise_distances(frame), "pd.DataFrame | pd.Series[Any]")
    assert_type(hb.birkhoff_coefficient(frame), NDArray[Any])
    assert_type(hb.birkhoff_coefficient(tensor), Tensor)
