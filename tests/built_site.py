"""The built site in a browser. `make test-site` builds it and runs these, which `make test` leaves out."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from conftest import ROOT, SCREENS

PAGES = sorted(
    str(path.relative_to(ROOT / "nbs").with_suffix(".html")) for path in ROOT.glob("nbs/**/*.ipynb")
)
PAGES = [name for name in PAGES if ".ipynb_checkpoints" not in name]


@pytest.fixture(scope="module")
def site():
    "Search needs a server."
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT / "_docs")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def desktop(browser):
    return browser.new_page(**SCREENS["desktop"])


@pytest.fixture(scope="module")
def phone(browser):
    return browser.new_page(**SCREENS["phone"])


@pytest.fixture
def search(desktop, site):
    "Types into the search box, and gives the pages that are listed."

    def search(query):
        desktop.goto(site)
        desktop.click("#quarto-search button")
        desktop.fill(".aa-Input", query)
        desktop.wait_for_selector(".search-result-doc")
        links = desktop.eval_on_selector_all(
            ".search-result-link", "links => links.map(link => link.pathname)"
        )
        return list(dict.fromkeys(link.strip("/").removesuffix(".html") for link in links))

    return search


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("read Excel", "tutorials/reading"),
        ("Excel", "tutorials/reading"),
        ("how do I read a BIOM file", "tutorials/reading"),
        ("saved fit", "tutorials/new_points"),
        ("add new points", "tutorials/new_points"),
        ("log-sum-exp bounds", "geometry/smooth"),
        ("reproduce paper", "results/study"),
        ("predict links", "tutorials/links"),
        ("one-way streets", "tutorials/roads"),
        ("PERMANOVA subjects", "tutorials/ordination"),
        ("which geometry", "tutorials/which_geometry"),
        ("exit status", "cli"),
        ("mediant proof", "geometry/monotonicity"),
        ("UMAP", "results/maps"),
        ("few dimensions cannot keep everything", "tutorials/which_loss"),  # only in the page's summary
    ],
)
def test_a_query_finds_its_page_among_the_first_three(search, query, page):
    assert page in search(query)[:3]


def test_the_internals_are_found_but_come_last(search):
    found = search("checkpoint")
    assert max(found.index("tutorials/large"), found.index("reference")) < found.index("fit/progress")


def test_every_word_must_be_there(search, desktop):
    assert search("Excel")
    desktop.fill(".aa-Input", "Excel Birkhoff")
    desktop.wait_for_selector(".quarto-search-no-results")
    assert desktop.locator(".search-result-doc").count() == 0


def test_the_manual_lists_no_internals(desktop, site):
    desktop.goto(site + "tutorials/reading.html")
    sidebar = desktop.inner_text("#quarto-sidebar")
    assert "A first embedding" in sidebar and "Kernels" not in sidebar


def test_the_proof_of_monotonicity_is_on_the_first_screen(desktop, site):
    desktop.goto(site + "geometry/monotonicity.html")
    proof = desktop.get_by_text("Any partition is a chain of merges")
    assert proof.bounding_box()["y"] < SCREENS["desktop"]["viewport"]["height"]


FAULTS_OF_LAYOUT = """() => {
  const all = selector => [...document.querySelectorAll(`main ${selector}`)];
  const box = element => element.getBoundingClientRect();
  const width = document.documentElement.clientWidth;
  const scrolls = element => element.closest("table");
  const letters = element => parseFloat(getComputedStyle(element).fontSize);
  function breaksAWord(link) {
    const texts = document.createTreeWalker(link, NodeFilter.SHOW_TEXT), range = new Range();
    while (texts.nextNode()) {
      for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) return true;
      }
    }
  }
  const faults = {
    "is wider than the screen": document.documentElement.scrollWidth > width ? all("h1") : [],
    "has no room for its number": all("ol[type] > li").filter(item => box(item).left < 1.2 * letters(item)),
    "is cut off": all("math").filter(part => !scrolls(part) && box(part).right > width),
    "breaks inside a word": all("a").filter(breaksAWord),
  };
  const named = ([fault, found]) => found.map(each => `${each.textContent.slice(0, 60)} ${fault}`);
  return Object.entries(faults).flatMap(named);
}"""


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_a_phone(phone, site, name):
    phone.goto(site + name)
    assert phone.evaluate(FAULTS_OF_LAYOUT) == []
