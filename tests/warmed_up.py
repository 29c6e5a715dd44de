"""Imported once, by the process that the notebooks are forked from. It does what each would do first."""

import io

import networkx as nx
import torch
from matplotlib.figure import Figure

import hilbert_nbdev as hb
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

for name in GEOMETRIES:  # on one thread, as a fork keeps no other
    hb.embed(nx.path_graph(5), name, 2, effort=0.001, threads=1)
torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # the first optimiser imports much
Figure().add_subplot().figure.savefig(io.BytesIO())
