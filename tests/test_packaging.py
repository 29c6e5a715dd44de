"""The package is layered, starts light, and works away from its checkout."""

import ast
import json
import os
import shutil
import sys
from importlib.util import resolve_name

import pytest
from conftest import ROOT, run

LAYERS = [
    {"errors", "_arguments", "_jit", "limits", "_files", "_workers"},
    {"geometry"},
    {"data"},
    {"fit"},
    {"embedding", "tables", "saving", "_exports", "_newcomers", "_display"},
    {"recipes", "clustering", "_plots", "_colours", "_curves", "diagnostics", "figures", "diagrams"},
    {"runs", "_verdict"},
    {"comparison", "study"},
    {"estimator", "nn", "cli", "_options", "_queries", "_demo", "_pages", "__init__", "_modidx"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def own_imports(path):
    "The first component of each module of ours that `path` imports."
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = (
                [resolve_name("." * node.level + (node.module or ""), package)]
                if hasattr(node, "level")
                else []
            )
            for alias in node.names:
                top, *rest = ".".join([*base, alias.name]).split(".")
                if top == "hilbert_nbdev":
                    yield rest[0] if rest and rest[0] in LEVEL else "__init__"


def test_modules_import_only_from_their_layer_or_above():
    upward = {
        (own, imported)
        for path in ROOT.glob("hilbert_nbdev/**/*.py")
        for own in [path.relative_to(ROOT).parts[1].removesuffix(".py")]
        for imported in own_imports(path)
        if LEVEL[imported] > LEVEL[own]
    }
    assert upward == {
        ("embedding", "_plots"),
        ("embedding", "diagnostics"),
    }  # its pictures, with local imports


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from hilbert_nbdev.cli import parse; parse(['info', 'FILE'])", {"numba", "scipy"}),
        ("import hilbert_nbdev as hb; hb.embed([[0, 2], [2, 0]]).transform([1, 1])", set()),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, unwanted):
    loaded = set(run(sys.executable, "-c", code + "; import sys; print(*sys.modules)").split())
    assert not loaded & (unwanted | {"torch", "matplotlib", "pandas", "networkx", "nbdev", "fastcore"})


def test_a_second_process_loads_the_solver_from_disk():
    code = (
        "import hilbert_nbdev as hb; from hilbert_nbdev.fit._numba.loop import take_steps;"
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
    printed = run(site / "bin/hilbert", "embed", write("a b\nb c"), "--json", **away)
    assert json.loads(printed)["scores"]["distortion"] < 0.01
    assert (site / "hilbert_nbdev/py.typed").exists()
    metadata = next(site.glob("*.dist-info/METADATA")).read_text("utf-8").splitlines()
    required = [line for line in metadata if line.startswith("Requires-Dist") and "extra" not in line]
    assert any("numba" in line for line in required) and not any("nbdev" in line for line in required)
