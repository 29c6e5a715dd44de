"""A full disk, a file in the way or a signal costs no work, and other code does not notice us."""

import errno
import gc
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numba
import numpy as np
import pandas as pd
import pytest
import sympy
from conftest import run, tool
from threadpoolctl import threadpool_info, threadpool_limits

import hilbert_nbdev as hb
from hilbert_nbdev import clustering
from hilbert_nbdev._base import jit
from hilbert_nbdev.cli import main

WEB = nx.barabasi_albert_graph(300, 2, seed=0)
THEIRS = '{"geometry": {"type": "Point", "coordinates": [4.8, 45.8]}}'


@pytest.fixture
def edges(write):
    return str(write("\n".join(nx.generate_edgelist(WEB, data=False)), "web.edgelist"))


@pytest.fixture
def spare(tmp_path_factory, monkeypatch):
    "The folder for temporary files."
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("spare")))
    return folder


@pytest.fixture
def no_room(tmp_path, monkeypatch):
    "Makes the files of the test's folder that match a pattern fail as they are put in place."

    def no_room(pattern):
        def replace(source, target, real=os.replace):
            if (
                Path(target).parent == tmp_path
                and re.fullmatch(pattern, Path(target).name)
                and not is_back(source)
            ):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            moved.add(Path(target))
            real(source, target)

        moved = set()
        is_back = moved.__contains__
        monkeypatch.setattr(os, "replace", replace)

    return no_room


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["x.csv", "x.vec"])
def test_someone_elses_companion_is_never_replaced(name, club, write, tmp_path):
    theirs = write(THEIRS, f"{name}.json")
    hb.embed(club, dim=2, effort=0.1).save(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(hb.InputError, match="json is in the way"):
        hb.embed(club, "funk", 2, effort=0.1).save(tmp_path / name)
    assert contents(tmp_path) == before and theirs.read_text() == THEIRS


def test_the_command_sees_that_before_it_fits(edges, write, tmp_path, monkeypatch, capsys):
    write(THEIRS, "x.csv.json")
    monkeypatch.setattr(hb, "embed", None)
    assert main(["embed", edges, "--geometry", "funk", "-o", str(tmp_path / "x.csv")]) == 2
    assert "x.csv.json is in the way" in capsys.readouterr().err


@pytest.mark.parametrize("failing", [r"x\.csv", r"x\.csv\.json"])
@pytest.mark.parametrize("earlier", [None, "l1", "funk"])
def test_a_table_and_its_companion_change_together(earlier, failing, club, tmp_path, no_room):
    if earlier:
        hb.embed(club, earlier, 2, effort=0.1).save(tmp_path / "x.csv")
    before = contents(tmp_path)
    no_room(failing)
    with pytest.raises(OSError, match=r"x\.csv"):
        hb.embed(club, "hyperboloid", 2, effort=0.1).save(tmp_path / "x.csv")
    assert contents(tmp_path) == before


def test_other_derived_names_are_not_taken_from_their_owners(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hb.embed([3, 4, 5], dim=2).save("fit.npz")
    assert main(["explore", "fit.npz"]) == 0 == main(["explore", "fit.npz"])
    for name, words in [
        ("fit.html", ["explore", "fit.npz"]),
        ("study-main-quick.csv", ["reproduce", "--quick"]),
        ("mine.csv.json", ["reproduce", "--quick", "-o", "mine.csv"]),
    ]:
        theirs = write(THEIRS, name)
        assert main(words) == 2 and theirs.read_text() == THEIRS
    assert (
        main(["explore", "fit.npz", "-o", "fit.html"]) == 0 and b"3 points" in contents(tmp_path)["fit.html"]
    )


@pytest.mark.parametrize("loss", ["stress", "distortion"])
def test_a_fit_outlives_its_checkpoint(loss, club, tmp_path, no_room):
    no_room("run.npz")
    with pytest.warns(hb.InputWarning, match=r"checkpoint .*run\.npz: No space") as said:
        fit = hb.embed(club, loss=loss, effort=0.2, checkpoint=tmp_path / "run.npz")
    assert len(said) == 1 and not contents(tmp_path)
    assert np.array_equal(fit.coords, hb.embed(club, loss=loss, effort=0.2).coords)


def test_a_comparison_outlives_its_journal_and_its_table(club, tmp_path, no_room):
    no_room("fits.*")
    with pytest.warns(hb.InputWarning, match="No space"):
        result = hb.compare(
            club, ["l1", "linf"], 2, seeds=1, effort=0.05, jobs=1, output=tmp_path / "fits.csv"
        )
    assert result.table.stress.notna().all() and not contents(tmp_path)


def test_a_fit_that_is_too_large_to_write_is_printed_and_rescued(edges, tmp_path, spare):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    expected = hb.embed(edges, effort=0.1)
    words = [tool("hilbert"), "embed", edges, "--effort", "0.1", "-o", tmp_path / "fit.csv"]
    environment = os.environ | {"TMPDIR": str(spare)}
    done = subprocess.run(words, capture_output=True, text=True, preexec_fn=limit, env=environment)
    assert done.returncode == 3 and "stress" in done.stdout and "fit.csv: File too large" in done.stderr
    assert np.array_equal(hb.load(re.search("rescued: (.*)", done.stderr)[1]).coords, expected.coords)
    assert list(contents(tmp_path)) == ["web.edgelist"]


@pytest.mark.filterwarnings("default::hilbert_nbdev.InputWarning")
@pytest.mark.parametrize("failing", ["fits.png", "fits.csv", "best.npz"])
def test_one_failed_output_spares_the_others(failing, edges, tmp_path, no_room, spare, capsys):
    no_room(failing)
    outputs = {"-o": "fits.csv", "--plot": "fits.png", "--best": "best.npz"}
    words = ["compare", edges, "--geometries=l1", "--dims=2", "--seeds=1", "--jobs=1", "--effort=0.05"]
    assert main(words + [f"{flag}={tmp_path / name}" for flag, name in outputs.items()]) == 3
    out, err = capsys.readouterr()
    assert "l1 fits best" in out and f"error: Cannot write {tmp_path / failing}: No space" in err
    assert [name for name in outputs.values() if not (tmp_path / name).exists()] == [failing]
    assert [path.name for path in spare.glob("hilbert-rescue-*/*")] == [failing]


def test_an_ordination_outlives_a_picture_that_cannot_be_drawn(write, tmp_path, monkeypatch, capsys):
    counts = write(
        pd.DataFrame(np.random.default_rng(0).poisson(5, (15, 8))).add_prefix("s").to_csv(), "c.csv"
    )
    monkeypatch.setattr(hb.Embedding, "plot_ordination", lambda *_, **__: 1 / 0)
    outputs = [f"--{flag}={tmp_path / name}" for flag, name in (("plot", "a.png"), ("shepard", "b.png"))]
    assert main(["ordinate", str(counts), *outputs]) == 3 and "stress1" in capsys.readouterr().out
    assert set(contents(tmp_path)) == {"c.csv", "b.png"}


def test_files_are_written_though_nobody_reads_the_scores(edges, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([tool("hilbert"), "embed", edges, "-o", tmp_path / "fit.npz"], stdout=writer)
    os.close(writer)
    assert done.returncode == 0 and len(hb.load(tmp_path / "fit.npz")) == 300


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_a_signal_leaves_a_last_checkpoint(stop, edges, tmp_path):
    state = tmp_path / "run.npz"
    words = [tool("hilbert"), "embed", edges, "--effort", "10", "--progress", "--checkpoint", state]
    with subprocess.Popen(
        words,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        reports = (line for line in process.stderr if "loss=" in line)
        next(reports), next(reports)
        process.send_signal(stop)
        message = process.stderr.read()
    assert process.returncode == 128 + stop and "go on from the last checkpoint" in message
    assert set(contents(tmp_path)) == {"web.edgelist", "run.npz"}
    with np.load(state) as file:
        assert json.loads(file["header"].tobytes())["step"] > 0
    resumed, unbroken = (hb.embed(edges, effort=10, threads=1, checkpoint=path) for path in (state, None))
    assert np.array_equal(resumed.coords, unbroken.coords)


def test_a_damaged_or_full_cache_only_costs_time(write, tmp_path):
    source = """
from hilbert_nbdev._base.jit import compiled
def twice(x):
    return 2 * x
twice.__module__ = "hilbert_nbdev"  # only its own functions are kept
twice = compiled(twice)
print(twice(21), sum(twice.stats.cache_hits.values()))
"""
    script = write(source, "script.py")
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}}

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert run(sys.executable, script, preexec_fn=full, **options) == "42 0\n"
    assert run(sys.executable, script, **options) == "42 0\n"
    for ending in ("nbi", "nbc"):
        next(tmp_path.rglob(f"*.{ending}")).write_bytes(b"")
        assert [run(sys.executable, script, **options) for _ in range(2)] == ["42 0\n", "42 1\n"]


def test_the_process_is_left_as_it_was(edges, monkeypatch):
    before, collecting = signal.getsignal(signal.SIGTERM), []
    assert main(["embed", edges, "--effort", "0.05"]) == 0 and signal.getsignal(signal.SIGTERM) is before
    x = sympy.Symbol("x")
    monkeypatch.setattr(jit, "ON_COMPILING", [lambda: collecting.append(gc.isenabled())])
    assert numba.njit(sympy.lambdify(x, x * x))(2.0) == 4 and not collecting
    assert jit.compiled(eval("lambda x: x + 1", {}))(1) == 2 and collecting == [True]


def test_clustering_uses_one_blas_thread_and_gives_the_others_back(monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen = []
    monkeypatch.setitem(clustering.MEANS, "hilbert", lambda points: seen.append(threads()) or points.mean(0))
    with threadpool_limits(2, "blas"):
        before = threads()
        hb.k_means([[8, 1, 1], [7, 2, 1], [1, 1, 8]], 2)
        assert seen[0] == {1} and threads() == before
