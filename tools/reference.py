"""Write the API reference as Markdown, from the docstrings. `nbs/reference.ipynb` shows it."""

import inspect
import re
from collections.abc import Iterator
from fnmatch import filter as matching
from typing import Any

from tools.docstrings import Documentation, documentation, members, names_in, public

SECTIONS = {
    "Embedding": "embed Embedding Explorer align load read Dataset Geometry product PaperRecipe Progress",
    "Hierarchies": "embed_hierarchy Hierarchy",
    "Ordination": "ordinate compare_groups",
    "Routes": "embed_routes Routes",
    "Links": "embed_links Links",
    "Clusters": "k_means k_center Clustering",
    "scikit-learn": "Embedder metric_of",
    "Comparing geometries": "compare Comparison reproduce gaussian_distances erdos_renyi barabasi_albert "
    "heat_kernel_similarities random_walk_similarities",
    "Errors and warnings": "InputError InputWarning DivergenceError",
    "Compositions": "hilbert_distance funk_distance aitchison_distance aitchison_bounds clr clr_inverse "
    "variation_norm metric_to_clr linf_to_clr pairwise_distances replace_zeros "
    "smooth_hilbert_distance smooth_funk_distance lse_bounds",
    "Domains and cones": "Domain Polytope Ellipsoid ConvexBody geodesic geodesic_region ball "
    "positive_definite_distance",
    "Monotonicity": "merge_parts monotonicity_counterexample Counterexample projective_diameter "
    "birkhoff_coefficient",
    "Diagrams, hyperbolic space and trees": "voronoi_cells hyperbolic_distance convert_hyperbolic "
    "hyperbolic_voronoi HyperbolicVoronoi embed_tree TreeEmbedding",
    "Figures": "plot_distance_map plot_voronoi plot_hyperbolic_voronoi figures.*",
    "torch layers": "nn.*",
}


def _code(source: str) -> str:
    return f"```python\n{source}\n```"


def _type(annotation: str) -> str:
    shown = re.sub(r"Literal\[(.*?)\]", lambda choices: choices[1].replace(", ", " | "), annotation)
    return f"`{shown}`"


def _definition(term: str, text: str) -> str:
    return f"{term}\n:   {' '.join(text.split())}" if text else term


def _argument(heading: str, text: str, doc: Documentation) -> str:
    "One entry of Parameters or Attributes. Names that share it are grouped by type and default."
    defaults = {each.name: each.default for each in doc.parameters if each.default is not each.empty}
    groups: dict[str, list[str]] = {}
    for name in names_in(heading):
        facts = f": {_type(doc.types[name])}" if name in doc.types else ""
        facts += f", default `{defaults[name]!r}`" if name in defaults else ""
        groups.setdefault(facts, []).append(f"`{name}`")
    return _definition("; ".join(", ".join(names) + facts for facts, names in groups.items()), text)


def _blocks(name: str, thing: Any) -> Iterator[str]:
    doc = documentation(thing)
    if inspect.isfunction(thing) or doc.described["Parameters"]:  # a result's class is not there to be called
        yield _code(name + str(inspect.Signature([p.replace(annotation=p.empty) for p in doc.parameters])))
    yield doc.text
    named = {name for entries in doc.described.values() for heading in entries for name in names_in(heading)}
    bare = {each.name: "" for each in doc.parameters if each.name not in named}
    for title, entries in (doc.described | {"Parameters": doc.described["Parameters"] | bare}).items():
        if entries:
            yield f"**{title}**"
            yield from (_argument(heading, text, doc) for heading, text in entries.items())
    if (result := doc.types.get("return", "None")) != "None":
        yield _definition(f"**Returns** {_type(result)}", doc.sections.get("Returns", ""))
    for title, text in doc.sections.items():
        if title != "Returns":
            yield f"**{title}**"
            yield _examples(text) if title == "Examples" else text


def _examples(text: str) -> str:
    text = re.sub(r" +# doctest:.*", "", text)
    return "\n\n".join(_code(part) if ">>>" in part else part for part in text.split("\n\n"))


def entry(name: str, thing: Any, shown: dict[Any, str]) -> str:
    "A function, or a class with its members. Those that an earlier class has `shown` become links."
    notebook = "/".join(part.lstrip("_") for part in thing.__module__.split(".")[1:])
    blocks = [f"### {name} {{#api-{name}}}", *_blocks(f"hb.{name}", thing)]
    own = members(thing) if inspect.isclass(thing) else {}
    if links := [f"[`{key}`](#api-{shown[member]})" for key, member in own.items() if member in shown]:
        blocks.append(f"It also has {', '.join(links)}.")
    blocks.append(f"[Explanation and source]({notebook}.ipynb)")
    for key, member in own.items():
        if member not in shown:
            shown[member] = path = f"{name}.{key}"
            blocks += [f"#### {path} {{#api-{path}}}", *_blocks(key, member)]
    return "\n\n".join(blocks)


def page() -> str:
    waiting, shown, blocks = public(), {}, []
    for title, patterns in SECTIONS.items():
        names = [name for pattern in patterns.split() for name in matching(waiting, pattern)]
        blocks += [f"## {title}", *(entry(name, waiting.pop(name), shown) for name in names)]
    if waiting:
        raise LookupError(f"Add {', '.join(waiting)} to SECTIONS in tools/reference.py.")
    return "\n\n".join(blocks)
