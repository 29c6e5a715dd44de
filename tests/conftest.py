import base64
import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]
FILES = ROOT / "tests/fixtures/files"


CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # the oldest versions are tested without it

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


def pytest_make_parametrize_id(val, argname):
    "Compressed bytes hold the time, and workers must agree on the names of the tests."
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def club():
    "Zachary's karate club, without its weights."
    return nx.Graph(nx.karate_club_graph().edges)


@pytest.fixture
def hops(club):
    return nx.floyd_warshall_numpy(club)


@pytest.fixture
def write(tmp_path):
    "Writes text or bytes to a file, and returns its path."

    def write(content, name="data.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def vegan(name, rows=None):
    "An input to vegan, or what it gave."
    values = np.array(json.loads((ROOT / "tests/fixtures/vegan.json").read_text())[name])
    return values.reshape(rows, -1) if rows else values


def tool(name):
    "A command from the environment that runs the tests."
    return str(Path(sys.executable).with_name(name))


def run(*command, **options):
    "Runs a command that must succeed, and returns its standard output."
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def quick(examples=60):
    "Settings for a property test: seeded, and with no clock."
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def between(dataset, a, b):
    "The distance between two points, however their labels are typed."
    labels = list(map(str, dataset.labels))
    return dataset.distances()[labels.index(str(a)), labels.index(str(b))]


def in_page(html):
    "The data of an explorer."
    packed = re.search(r'<script id="data" type="text/plain">(.*?)</script>', html)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))
