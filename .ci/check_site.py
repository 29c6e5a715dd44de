"""Fail if a built site has a broken link, raw TeX or an image with no alt text, or needs the network."""

import json
import re
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str] = set()
        self.links: list[str] = []
        self.resources: list[str] = []
        self.undescribed: list[str] = []
        self.has_raw_maths = False
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value for name, value in attrs if value}
        self.anchors.add(given.get("id", ""))
        if target := given.get("href") or given.get("src"):
            is_loaded = "src" in given or (
                tag == "link" and given.get("rel") not in ("canonical", "next", "prev")
            )
            (self.resources if is_loaded else self.links).append(target)
        if tag == "img" and "alt" not in given:
            self.undescribed.append(given.get("src", ""))
        # Pandoc falls back on such a span when it cannot turn a formula into MathML.
        self.has_raw_maths |= tag == "span" and "math" in given.get("class", "").split()


def leads_somewhere(link: str, source: Path, site: Path, pages: dict[Path, Page]) -> bool:
    parts = urlsplit(link)
    path = unquote(parts.path)
    target = (
        (site / path[1:] if path.startswith("/") else source.parent / path) if path else source
    ).resolve()
    target = target / "index.html" if target.is_dir() else target
    if target in pages:
        return not parts.fragment or unquote(parts.fragment) in pages[target].anchors
    return target.is_relative_to(site) and target.exists() and target.suffix != ".ipynb"


def faults(site: Path) -> Iterator[str]:
    pages = {path: Page(path) for path in sorted(site.rglob("*.html"))}
    index = site / "search.json"
    if not pages or not index.exists():
        yield "the site has no pages, or no search index"
        return
    links = {path: page.links + page.resources for path, page in pages.items()}
    links[index] = [entry["href"] for entry in json.loads(index.read_text("utf-8"))]
    for source, targets in links.items():
        for link in targets:
            if not (
                urlsplit(link).scheme or urlsplit(link).netloc or leads_somewhere(link, source, site, pages)
            ):
                yield f"{source.relative_to(site)}: broken link to {link}"
    for path, page in pages.items():
        yield from (
            f"{path.relative_to(site)}: loads {url}" for url in page.resources if urlsplit(url).netloc
        )
        yield from (f"{path.relative_to(site)}: no alt text for {image}" for image in page.undescribed)
        if page.has_raw_maths:
            yield f"{path.relative_to(site)}: a formula was left as TeX"
    for path in site.rglob("*.css"):
        for url in re.findall(
            r"""(?:url\(|@import\s*)["']?((?:https?:)?//[^"')]+)""", path.read_text("utf-8")
        ):
            yield f"{path.relative_to(site)}: loads {url}"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1]).resolve()))
    print("\n".join(found) or "The site's links all work, and it needs no network.")
    sys.exit(bool(found))
