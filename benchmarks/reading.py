"""Measure `hb.read` on large edge lists and tables beside pandas and networkx. Run nothing else meanwhile."""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import timed

from hilbert_nbdev._runs import machine

# Each file's header, its lines, and what the peers must be told about it.
FILES = {
    "pairs": ("# a comment\n", "{} {}\n", "sep=' ', comment='#', header=None"),
    "measured pairs": ("a,b,distance\n", "n{},n{},{:.6f}\n", ""),
    "weighted CSV": ("Source,Target,Weight\n", "n{},n{},{:.6f}\n", "dtype={'Weight': float}"),
}
READERS = {
    "ours": "import hilbert_nbdev as hb; hb.read(path)",
    "ours, as pairs": "import hilbert_nbdev as hb; hb.read(path, kind='pairs')",
    "ours, as features": "import hilbert_nbdev as hb; hb.read(path, kind='features')",
    "pandas, as a frame": "import pandas as pd; pd.read_csv(path, index_col=0)",
    "pandas": "import pandas as pd; pd.factorize(pd.read_csv(path, converters={{0: str, 1: str}}, {})"
    ".iloc[:, :2].to_numpy().ravel())",
    "networkx": "import networkx as nx; nx.read_edgelist(path)",
}
PEAK = r"import re; print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"


def write(path: Path, name: str, edges: int) -> None:
    rng = np.random.default_rng(0)
    if name == "table of 50 columns":
        return pd.DataFrame(rng.random((edges, 50))).add_prefix("x").add_prefix("s", axis=0).to_csv(path)
    header, line, _ = FILES[name]
    columns = [*rng.integers(edges // 5, size=(2, edges)).tolist(), rng.random(edges).tolist()]
    if name == "measured pairs":  # each point with the next five, so that no pair comes twice
        first, step = np.divmod(np.arange(edges), 5)
        columns[:2] = first.tolist(), (first + step + 1).tolist()
    path.write_text(header + "".join(map(line.format, *columns)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="write all figures to this JSON file")
    output, runs = parser.parse_args().output, []
    cases = [
        ("pairs", 1_000_000, ["ours"]),
        ("pairs", 5_000_000, ["ours", "pandas", "networkx"]),
        ("weighted CSV", 5_000_000, ["ours", "pandas"]),
        ("measured pairs", 1_000_000, ["ours, as pairs"]),
        ("table of 50 columns", 100_000, ["ours, as features", "pandas, as a frame"]),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, edges, readers in cases:
            write(path := Path(folder, "edges"), name, edges)
            for reader in readers:
                told = FILES[name][2] if name in FILES else ""
                code = f"path = {str(path)!r}; {READERS[reader].format(told)}; {PEAK}"
                peak, seconds = timed(partial(subprocess.check_output, [sys.executable, "-c", code]))
                runs.append({"file": name, "edges": edges, "reader": reader, "seconds": seconds})
                runs[-1]["MB"] = int(peak) * 1024 / 1e6
                print(
                    "{file:20}{edges:10,} {reader:20}{seconds:6.1f} s{MB:7.0f} MB".format(**runs[-1]),
                    flush=True,
                )
    if output:
        output.write_text(
            json.dumps({"machine": machine("pandas", "networkx"), "runs": runs}, indent=1) + "\n"
        )


if __name__ == "__main__":
    main()
