"""The package is layered, starts light, and works away from its checkout."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, run, tool

import hilbert_nbdev as hb
from tools import stub


def test_imports_keep_their_contracts():
    assert "3 kept, 0 broken" in run(tool("lint-imports"), "--no-cache", cwd=ROOT)


def test_each_contract_can_be_broken(checkout):
    faults = {
        "_result/upward.py": "def late():\n    from ..recipes import embed",
        "_plot/hen.py": "from . import egg",
        "_plot/egg.py": "from . import hen",
        "fit/_shortcut.py": "import hilbert_nbdev",
        "stray.py": "",
    }
    for name, source in faults.items():
        (checkout / "hilbert_nbdev" / name).write_text(source)
    done = subprocess.run([tool("lint-imports"), "--no-cache"], cwd=checkout, capture_output=True, text=True)
    assert done.returncode == 1 and "0 kept, 3 broken" in done.stdout
    for named in (
        "_result.upward",
        "allowed in hilbert_nbdev._plot",
        "fit._shortcut",
        "hilbert_nbdev.stray",
    ):
        assert named in done.stdout


def test_the_top_level_lists_its_names_and_no_others():
    exec("from hilbert_nbdev import *", starred := {})
    assert set(starred) - {"__builtins__"} == set(hb.__all__) >= {"embed", "figures", "nn"}
    assert dir(hb) == sorted([*hb.__all__, "__version__"]) and not hasattr(hb, "embedd")


def test_the_stub_is_up_to_date():
    assert stub.STUB.read_text("utf-8") == stub.stub(), "run `make export`"


def test_a_type_checker_sees_the_lazy_names(write, tmp_path):
    program = """
import hilbert_nbdev as hb
fit = hb.embed([3, 4, 5])
reveal_type(fit)
reveal_type(fit.neighbors("a"))
reveal_type(fit.neighbors(["a"]))
reveal_type(hb.__version__)
hb.figures.use_style()
hb.embed([3, 4, 5], dim="two")
fit.neighbors_at([0, 0], direction="up")
hb.embedd
"""
    # Reading the types of torch and pandas would take a minute, and `make lint` does that.
    alone = ("--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent")
    command = [tool("mypy"), *alone, "--cache-dir", tmp_path / "cache", write(program, "program.py")]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    pairs = "list[tuple[typing.Hashable, float]]"
    revealed = re.findall(r'Revealed type is "(.*)"', report.replace("builtins.", ""))
    assert revealed == ["hilbert_nbdev.embedding.Embedding", pairs, f"list[{pairs}]", "str"], report
    assert set(re.findall(r"program.py:(\d+): error", report)) == {"9", "10", "11"}, report


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from hilbert_nbdev.cli import parse; parse(['info', 'FILE'])", {"numba", "scipy"}),
        ("import hilbert_nbdev as hb; hb.embed([[0, 2], [2, 0]]).transform([1, 1])", set()),
        ("import hilbert_nbdev as hb; hb.load", set()),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, unwanted):
    loaded = set(run(sys.executable, "-c", code + "; import sys; print(*sys.modules)").split())
    assert not loaded & (
        unwanted | {"torch", "matplotlib", "pandas", "networkx", "joblib", "nbdev", "fastcore"}
    )


def test_a_second_process_loads_the_solver_from_disk():
    code = (
        "import hilbert_nbdev as hb; from hilbert_nbdev.fit._compiled.rows import take_steps;"
        "hb.embed([[0, 2], [2, 0]]); stats = take_steps.stats;"
        "print(len(stats.cache_hits), len(stats.cache_misses))"
    )
    run(sys.executable, "-c", code)
    assert run(sys.executable, "-c", code).split() == ["1", "0"]


def test_a_change_to_a_callee_renews_the_cache(tmp_path):
    package = tmp_path / "toy"
    (package / "_base").mkdir(parents=True)
    shutil.copy(ROOT / "hilbert_nbdev/_base/jit.py", package / "_base")
    (package / "outer.py").write_text(
        "from ._base.jit import *\nfrom .inner import g\n@compiled\ndef f(): return g()"
    )
    for value in ("1", "22"):
        (package / "inner.py").write_text(f"from ._base.jit import *\n@inlined\ndef g(): return {value}")
        assert run(sys.executable, "-c", "from toy.outer import f; print(f())", cwd=tmp_path).strip() == value


def test_a_process_can_fork_after_a_fit():
    code = """
import multiprocessing, networkx as nx, hilbert_nbdev as hb
def stress(_): return hb.embed(nx.path_graph(300), effort=0.05, threads=2).scores["stress"]
here = stress(0)
with multiprocessing.get_context("fork").Pool(1) as pool: print(pool.map(stress, [0]) == [here])
"""
    assert run(sys.executable, "-c", code, timeout=120).strip() == "True"


@pytest.fixture
def checkout(tmp_path):
    "A copy of all that the package is built from."
    copy = tmp_path / "checkout"
    shutil.copytree(
        ROOT / "hilbert_nbdev", copy / "hilbert_nbdev", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("setup.py", "settings.ini", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


def as_wheel(checkout):
    run(sys.executable, "-m", "build", "--no-isolation", checkout)  # by way of the sdist
    return next(checkout.glob("dist/*.whl"))


def as_git_url(checkout):
    git = ("git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *step)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("source", [as_wheel, as_git_url])
def test_it_installs_and_runs_elsewhere(checkout, tmp_path, write, source):
    site = tmp_path / "site"
    offline = ("--no-deps", "--no-index", "--no-build-isolation")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, source(checkout))
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert run(sys.executable, "-c", "import hilbert_nbdev as hb; print(hb.__file__)", **away).startswith(
        str(site)
    )
    path = write("a b\nb c")
    assert json.loads(run(site / "bin/hilbert", "info", path, "--json", **away))["nodes"] == 3
    if source is as_wheel:  # a fit compiles the solver anew, and once shows that it can
        printed = run(site / "bin/hilbert", "embed", path, "--json", **away)
        assert json.loads(printed)["scores"]["distortion"] < 0.01
    assert (site / "hilbert_nbdev/py.typed").exists() and (site / "hilbert_nbdev/__init__.pyi").exists()
    metadata = next(site.glob("*.dist-info/METADATA")).read_text("utf-8").splitlines()
    assert f"Version: {hb.__version__}" in metadata
    required = [line for line in metadata if line.startswith("Requires-Dist") and "extra" not in line]
    assert any("numba" in line for line in required) and not any("nbdev" in line for line in required)
