# Written by tools/stub.py from nbs/package.ipynb. Do not edit; run `make export`.

from . import figures
from . import nn
from .recipes import embed
from .embedding import Embedding
from .saving import load
from ._result.display import Explorer
from .alignment import align
from .hierarchy import embed_hierarchy
from .hierarchy import Hierarchy
from .ordination import ordinate
from .groups import compare_groups
from .routes import embed_routes
from .routes import Routes
from .links import embed_links
from .links import Links
from .data.readers import read
from .data.dataset import Dataset
from .geometry._spaces.custom import Geometry
from .geometry._spaces.custom import product
from .fit.paper import PaperRecipe
from .fit.progress import Progress
from .clustering import k_means
from .clustering import k_center
from .clustering import Clustering
from .estimator import Embedder
from .estimator import metric_of
from .comparison import compare
from .comparison import Comparison
from .study import reproduce
from .data.generators import gaussian_distances
from .data.generators import erdos_renyi
from .data.generators import barabasi_albert
from .data.generators import heat_kernel_similarities
from .data.generators import random_walk_similarities
from .errors import InputError
from .errors import InputWarning
from .errors import DivergenceError
from .geometry.simplex import hilbert_distance
from .geometry.simplex import funk_distance
from .geometry.normed import aitchison_distance
from .geometry.normed import aitchison_bounds
from .geometry.normed import clr
from .geometry.normed import clr_inverse
from .geometry.normed import variation_norm
from .geometry.normed import metric_to_clr
from .geometry.normed import linf_to_clr
from .geometry.pairwise import pairwise_distances
from .geometry.zeros import replace_zeros
from .geometry.smooth import smooth_hilbert_distance
from .geometry.smooth import smooth_funk_distance
from .geometry.smooth import lse_bounds
from .geometry.domains import Domain
from .geometry.domains import Polytope
from .geometry.domains import Ellipsoid
from .geometry.bodies import ConvexBody
from .geometry.geodesics import geodesic
from .geometry.geodesics import geodesic_region
from .geometry.balls import ball
from .geometry.cones import positive_definite_distance
from .geometry.monotonicity import merge_parts
from .geometry.monotonicity import monotonicity_counterexample
from .geometry.monotonicity import Counterexample
from .geometry.contraction import projective_diameter
from .geometry.contraction import birkhoff_coefficient
from .geometry.voronoi import voronoi_cells
from .geometry.hyperbolic import hyperbolic_distance
from .geometry.hyperbolic import convert_hyperbolic
from .geometry.delaunay import hyperbolic_voronoi
from .geometry.delaunay import HyperbolicVoronoi
from .geometry.trees import embed_tree
from .geometry.trees import TreeEmbedding
from .diagrams import plot_distance_map
from .diagrams import plot_voronoi
from .diagrams import plot_hyperbolic_voronoi

__version__: str
__all__ = [
    "Clustering",
    "Comparison",
    "ConvexBody",
    "Counterexample",
    "Dataset",
    "DivergenceError",
    "Domain",
    "Ellipsoid",
    "Embedder",
    "Embedding",
    "Explorer",
    "Geometry",
    "Hierarchy",
    "HyperbolicVoronoi",
    "InputError",
    "InputWarning",
    "Links",
    "PaperRecipe",
    "Polytope",
    "Progress",
    "Routes",
    "TreeEmbedding",
    "aitchison_bounds",
    "aitchison_distance",
    "align",
    "ball",
    "barabasi_albert",
    "birkhoff_coefficient",
    "clr",
    "clr_inverse",
    "compare",
    "compare_groups",
    "convert_hyperbolic",
    "embed",
    "embed_hierarchy",
    "embed_links",
    "embed_routes",
    "embed_tree",
    "erdos_renyi",
    "figures",
    "funk_distance",
    "gaussian_distances",
    "geodesic",
    "geodesic_region",
    "heat_kernel_similarities",
    "hilbert_distance",
    "hyperbolic_distance",
    "hyperbolic_voronoi",
    "k_center",
    "k_means",
    "linf_to_clr",
    "load",
    "lse_bounds",
    "merge_parts",
    "metric_of",
    "metric_to_clr",
    "monotonicity_counterexample",
    "nn",
    "ordinate",
    "pairwise_distances",
    "plot_distance_map",
    "plot_hyperbolic_voronoi",
    "plot_voronoi",
    "positive_definite_distance",
    "product",
    "projective_diameter",
    "random_walk_similarities",
    "read",
    "replace_zeros",
    "reproduce",
    "smooth_funk_distance",
    "smooth_hilbert_distance",
    "variation_norm",
    "voronoi_cells",
]
