"""Time a default `hilbert compare` of 500 nodes beside scikit-learn's MDS. Run nothing else meanwhile."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import networkx as nx
from measuring import timed
from sklearn.manifold import MDS

import hilbert_nbdev as hb
from hilbert_nbdev._runs import machine


def scikit_learn(graph: nx.Graph) -> None:
    "The same dimensions and seeds, in the one geometry that it has."
    distances = hb.Dataset(graph).distances()
    for dim, seed in product((2, 3, 5, 10), range(3)):
        MDS(dim, metric="precomputed", init="random", n_init=1, random_state=seed).fit(distances)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="write all figures to this JSON file")
    output, graph, seconds = parser.parse_args().output, hb.barabasi_albert(500), {}
    with tempfile.TemporaryDirectory() as folder:
        nx.write_edgelist(graph, file := Path(folder, "graph.edgelist"), data=False)
        command = [Path(sys.executable).with_name("hilbert"), "compare", file]
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        for name, more in (
            ("first ever, with compiling", []),
            ("later", []),
            ("later, one process", ["--jobs", "1"]),
        ):
            run = partial(subprocess.run, command + more, check=True, capture_output=True, env=environment)
            seconds[f"hilbert compare, 84 fits: {name}"] = timed(run)[1]
    seconds["scikit-learn, the 12 Euclidean fits alone"] = timed(partial(scikit_learn, graph))[1]
    for name, time in seconds.items():
        print(f"{name:56}{time:6.1f} s")
    if output:
        output.write_text(
            json.dumps({"machine": machine("scikit-learn"), "seconds": seconds}, indent=1) + "\n"
        )


if __name__ == "__main__":
    main()
