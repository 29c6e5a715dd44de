"""Long runs survive interruptions, and give the same table wherever they run."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import networkx as nx
import numpy as np
import pandas as pd
import psutil
import pytest
from conftest import ROOT, run, tool
from distributed import Client
from matplotlib.figure import Figure

import hilbert_nbdev as hb
from hilbert_nbdev._runs import results
from hilbert_nbdev.cli import main

GRID = {"geometries": ["hilbert", "funk", "l1"], "dims": [2, 10], "seeds": 6}
FITS = 36


def wait_until(condition):
    deadline = time.monotonic() + 240  # only a guard against hanging
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finished(output):
    journal = output.with_name(output.name + ".journal")
    return journal.read_text().count("\n") if journal.exists() else 0


def read(output):
    exactly = dict.fromkeys(["stress", "distortion", "near_distortion", "recall", "map", "scale"], float)
    return pd.read_csv(output, keep_default_na=False, converters=exactly).drop(columns="seconds")


@pytest.fixture(scope="module")
def graph_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "graph.edgelist"
    nx.write_edgelist(hb.barabasi_albert(400), path, data=False)  # its matrix is large enough to be mapped
    return path


@pytest.fixture(scope="module")
def undisturbed(graph_file):
    return hb.compare(graph_file, **GRID, effort=0.25, jobs=1).table.drop(columns="seconds")


def command(graph_file, output, *more):
    grid = ["--geometries", "hilbert,funk,l1", "--dims", "2,10", "--seeds", "6", "--effort", "0.25"]
    return [str(word) for word in (tool("hilbert"), "compare", graph_file, *grid, "-o", output, *more)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_the_same_command_goes_on_and_ends_with_the_same_table(graph_file, undisturbed, tmp_path, stop):
    words = command(graph_file, output := tmp_path / "fits.csv", "--jobs", 2)
    process = subprocess.Popen(
        words,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # the test's own may be ignored
    )
    wait_until(lambda: finished(output) >= 3)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    message = process.communicate(timeout=120)[1]  # returns only once the workers have gone too
    assert 3 <= finished(output) < FITS and not output.exists()
    if stop == signal.SIGINT:
        assert process.returncode == 130 and "same command" in message and "Traceback" not in message
    run(*words)
    pd.testing.assert_frame_equal(read(output), undisturbed, check_exact=True)
    assert finished(output) <= FITS + 1  # nothing was done twice, unless its line was torn


@pytest.mark.parametrize(
    "change",
    [
        {"loss": "kl"},
        {"effort": 0.02},
        {"dims": 3},
        {"seeds": 2},
        {"holdout": 0.1},
        {"data": nx.path_graph(34)},
    ],
)
def test_other_settings_are_refused(club, tmp_path, change):
    options = {
        "data": club,
        "dims": 2,
        "seeds": 1,
        "effort": 0.01,
        "jobs": 1,
        "output": tmp_path / "fits.csv",
    }
    first = hb.compare(**options)
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(hb.InputError, match=f"other settings: .*{next(iter(change))[:3]}"):
        hb.compare(**options | change)
    assert hb.compare(**options).table.equals(first.table)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_journal_of_format_1_opens(tmp_path):
    (tmp_path / "fits.csv.journal").write_bytes((ROOT / "tests/fixtures/format-1.journal").read_bytes())
    with pytest.warns(hb.InputWarning, match="begun by version 0.0.0"):
        result = hb.compare(nx.path_graph(3), "l1", [1, 2], seeds=1, jobs=1, output=tmp_path / "fits.csv")
    assert result.table.seconds[0] == 123 and result.table.error.tolist() == ["", ""]


@pytest.mark.parametrize(("written", "near"), [({}, None), ({"near": "0.0"}, 0), ({"near": "0.5"}, 0.5)])
def test_a_journal_of_format_1_keeps_its_near(tmp_path, written, near):
    header, *entries = (ROOT / "tests/fixtures/format-1.journal").read_text().splitlines()
    header = json.loads(header)
    header["settings"] |= {"loss": "distortion"} | written
    (tmp_path / "fits.csv.journal").write_text("\n".join([json.dumps(header), *entries]))
    options = {"seeds": 1, "jobs": 1, "loss": "distortion", "output": tmp_path / "fits.csv"}
    with pytest.warns(hb.InputWarning, match="begun by version 0.0.0"):
        assert hb.compare(nx.path_graph(3), "l1", [1, 2], near=near, **options).table.seconds[0] == 123
    with pytest.raises(hb.InputError, match=f"near was {written.get('near', 0.3)}, now 0.9"):
        hb.compare(nx.path_graph(3), "l1", [1, 2], near=0.9, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [("notes", "not a journal"), ('{"journal": 3, "version": "9", "settings": {}}', "newer")],
)
def test_a_foreign_file_is_left_alone(club, write, content, message):
    journal = write(content, "fits.csv.journal")
    with pytest.raises(hb.InputError, match=message):
        hb.compare(club, output=journal.with_suffix(""))
    assert journal.read_text() == content


def test_local_processes_have_one_thread_and_map_the_matrix():
    def inspect(shared, job):
        return {"threads": os.environ["OPENBLAS_NUM_THREADS"], "file": str(shared[0].filename)}

    found = [
        result for _, result in results(inspect, (np.ones((500, 500)),), {n: {} for n in range(6)}, 2, None)
    ]
    assert {result["threads"] for result in found} == {"1"} and len({result["file"] for result in found}) == 1


@contextmanager
def cluster(folder, *worker_options):
    "A scheduler and two workers on loopback, each a process of its own."
    dask, card = [sys.executable, "-m", "dask"], folder / "scheduler.json"
    common = [
        "--scheduler-file",
        card,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [*dask, "worker", *common, "--nthreads", "1", "--local-directory", folder, *worker_options]
    processes = [
        subprocess.Popen(words, stderr=subprocess.DEVNULL)
        for words in ([*dask, "scheduler", *common, "--port", "0"], worker, worker)
    ]
    try:
        with Client(scheduler_file=card, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes
    finally:
        for process in processes:
            for member in (
                psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
            ):
                member.kill()
            process.kill()
            process.wait()


def test_dask_survives_a_killed_worker_and_equals_the_local_run(graph_file, undisturbed, tmp_path):
    with cluster(tmp_path, "--no-nanny") as (client, (_, victim, _)):
        output = tmp_path / "fits.csv"
        process = subprocess.Popen(command(graph_file, output, "--scheduler", client.scheduler.address))
        wait_until(lambda: finished(output) >= 4 or process.poll() is not None)
        victim.kill()
        assert finished(output) < FITS and process.wait(timeout=240) == 0
        ((tasks, plugins),) = client.run(
            lambda dask_worker: (dask_worker.state.executed_count, [*dask_worker.plugins])
        ).values()
        assert tasks >= FITS / 2 and not any(name.startswith("hilbert") for name in plugins)
    pd.testing.assert_frame_equal(read(output), undisturbed, check_exact=True)


def test_dask_sends_the_matrix_once_and_records_a_job_that_kills_workers(tmp_path):
    class Counted:
        "Leaves a mark whenever it arrives in a process."

        def __reduce__(self):
            def arrive(marks):
                with open(marks, "a") as stream:
                    print(os.getpid(), file=stream)

            return arrive, (str(tmp_path / "arrivals"),)

    def work(shared, job):
        if job["fatal"]:
            os._exit(1)
        time.sleep(0.05)
        return {"total": shared[0].sum(), "process": str(os.getpid())}

    shared, jobs = (np.ones((1000, 1000)), Counted()), {number: {"fatal": False} for number in range(30)}
    with cluster(tmp_path) as (client, _):
        found = dict(results(work, shared, jobs, 1, client.scheduler.address))
        workers, arrivals = (
            {row["process"] for row in found.values()},
            (tmp_path / "arrivals").read_text().split(),
        )
        assert {row["total"] for row in found.values()} == {1e6}
        assert [arrivals.count(worker) for worker in workers] == [1, 1]

        client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
        found = dict(
            results(work, shared, {0: {"fatal": True}, 1: {"fatal": False}}, 1, client.scheduler.address)
        )
        assert "died" in found[0]["error"] and found[1]["total"] == 1e6


def test_a_cluster_with_one_worker_still_does_the_work(tmp_path):
    with cluster(tmp_path, "--no-nanny") as (client, (_, victim, survivor)):
        victim.kill()
        wait_until(lambda: len(client.nthreads()) == 1)
        found = dict(results(lambda *_: {"process": os.getpid()}, None, {0: {}}, 1, client.scheduler.address))
    assert found[0]["process"] == survivor.pid


def test_a_lost_scheduler_ends_the_run_and_keeps_its_fits(graph_file, tmp_path):
    with cluster(tmp_path, "--no-nanny") as (client, (scheduler, *_)):
        words = command(graph_file, output := tmp_path / "fits.csv", "--scheduler", client.scheduler.address)
        client.close()
        environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
        process = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=environment)
        wait_until(lambda: finished(output) >= 1 or process.poll() is not None)
        scheduler.kill()
        message = process.communicate(timeout=120)[1]
    assert process.returncode == 2 and "was lost" in message and finished(output) >= 1


def test_a_missing_extra_says_how_to_install_it(club, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(hb.InputError, match=r"\[dask\]"):
        hb.compare(club, scheduler="tcp://127.0.0.1:1")
    with pytest.raises(hb.InputError, match=r"\[search\]"):
        hb.reproduce("recipe")


@pytest.mark.skipif("HILBERT_SLOW_TESTS" not in os.environ, reason="it runs 420 fits")
def test_the_quick_study(tmp_path):
    printed = json.loads(run(tool("hilbert"), "reproduce", "--quick", "--json", cwd=tmp_path))
    table = read(tmp_path / printed["output"])
    assert printed["fits"] == len(table) == 420 and not printed["failed"] and (table.scale == 1).all()
    assert json.loads((tmp_path / "study-main-quick.csv.json").read_text())["machine"]["numba"]

    keys = ["data", "instance", "loss", "geometry", "dim"]
    both = table.merge(pd.read_csv(ROOT / "nbs/results/study.csv"), on=keys)
    assert (
        len(both) == 420
    )  # another processor may round differently, so the committed table need only be near
    assert np.median(abs(np.log(both.value_x / both.value_y))) < 0.02


def test_the_papers_figures(tmp_path, monkeypatch, capsys):
    table = pd.read_csv(ROOT / "nbs/results/study.csv").assign(error="")
    table = table[table.data.isin(["points", "BA 2"])]
    figures = []
    monkeypatch.setattr(hb, "reproduce", lambda *_, **__: table)
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    outputs = ["-o", str(tmp_path / "study.csv"), "--plot", str(tmp_path / "study.pdf")]
    assert main(["reproduce", *outputs]) == 0
    (figure,) = figures
    assert [ax.get_title() for ax in figure.axes] == ["points", "points", "BA 2", "BA 2"]
    (curve,) = (line for line in figure.axes[2].lines if line.get_label() == "hilbert")
    fits = table.query("data == 'BA 2' and loss == 'stress' and geometry == 'hilbert'")
    assert np.allclose(curve.get_xydata(), fits.groupby("dim").value.mean().reset_index())

    assert main(["reproduce", "--part", "recipe", *outputs]) == 2
    assert "in only one" in capsys.readouterr().err


def test_the_quick_search(tmp_path, capsys):
    output = tmp_path / "recipe.csv"
    assert main(["reproduce", "--part", "recipe", "--quick", "--jobs", "1", "-o", str(output)]) == 0
    table = pd.read_csv(output)
    assert len(table) == 72 and (table.value.isna() == table.error.notna()).all()
    assert "best trial" in capsys.readouterr().out
    assert main(["reproduce", "--quick", "-o", str(output)]) == 2
    assert "part was recipe, now main" in capsys.readouterr().err
