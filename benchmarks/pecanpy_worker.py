"""PecanPy's side of links.py. Arguments: an edge list, the dimension, and a file for the result."""

import sys
import time

import numpy as np
from pecanpy.pecanpy import FirstOrderUnweighted

edges, dim, output = sys.argv[1:]
graph = FirstOrderUnweighted(p=1, q=1, workers=2)  # its quickest mode
graph.read_edg(edges, weighted=False, directed=False)
graph.simulate_walks(1, 2)
start = time.perf_counter()
vectors = graph.embed(dim=int(dim))
np.savez(output, nodes=np.array(graph.nodes, int), vectors=vectors, seconds=time.perf_counter() - start)
