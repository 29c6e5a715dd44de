"""Tables for the results pages: with units, three significant digits, and the best value in bold."""

import json
import math
from collections.abc import Hashable, Mapping
from html import escape
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML

_TITLES = {
    "seconds": "time (s)",
    "our seconds": "our time (s)",
    "MB": "memory (MB)",
    "map": "MAP",
    "our map": "our MAP",
    "mean_rank": "mean rank",
    "n": "points",
    "dim": "dimension",
}


def results(*names: str) -> dict[str, pd.DataFrame]:
    "The parts of these results files. It prints what each was measured on."
    parts: dict[str, Any] = {}
    for name in names:
        parts |= json.loads(Path(f"{name}.json").read_text())
        facts = ", ".join(f"{key} {value}" for key, value in parts.pop("machine").items())
        print(f"{name}: " * (len(names) > 1) + facts)
    return {part: pd.DataFrame([rows] if isinstance(rows, dict) else rows) for part, rows in parts.items()}


def number(value: Any, digits: int = 3) -> str:
    if not isinstance(value, Real) or isinstance(value, bool):
        return "" if value is None else escape(str(value))
    if math.isnan(value):
        return ""
    if isinstance(value, int) or abs(value) >= 10 ** (digits - 1) or not value:
        return f"{value:,.0f}"
    if float(f"{value:.2g}") == value and abs(value) >= 1e-4:  # a setting, or a count
        return f"{value:g}"
    return f"{value:.1e}" if abs(value) < 1e-4 else f"{value:#.{digits}g}".rstrip(".")


def _title(name: Hashable) -> Any:
    return _TITLES.get(name, name.replace("_", " ")) if isinstance(name, str) else name


def show(
    table: pd.DataFrame,
    caption: str = "",
    best: str | Mapping[str, str] | None = None,
    among: str | list[str] | None = None,
    percent: str | list[str] = "",
    digits: int = 3,
) -> HTML:
    """`best` is min or max, for every column or for each of some.

    It is taken `among` the rows that share these levels of the index, or along each row for "columns".
    The columns that `percent` names, in a list or with commas between, hold shares.
    """
    named = percent.split(", ") if isinstance(percent, str) else percent
    shares = [name for name in table if name in named]
    table = table.assign(**{name: 100 * table[name] for name in shares})
    cells = table.astype(object).map(lambda value: number(value, digits))
    for name, how in (dict.fromkeys(table, best) if isinstance(best, str) else best or {}).items():
        if among == "columns":
            winner = table.agg(how, axis=1)
        else:
            winner = table[name].groupby(level=among).transform(how) if among else table[name].agg(how)
        is_best = cells[name] == pd.Series(winner, table.index).map(lambda value: number(value, digits))
        cells[name] = cells[name].where(~is_best | table[name].isna(), "<b>" + cells[name] + "</b>")
    cells = cells.rename(columns=lambda name: f"{_title(name)} (%)" if name in shares else _title(name))
    cells = cells.rename(index=lambda name: f"{name:,}" if isinstance(name, int) else name)
    cells = cells.rename_axis(
        index=[*map(_title, cells.index.names)], columns=[*map(_title, cells.columns.names)]
    )
    start, rest = cells.to_html(escape=False, border=0).split("\n", 1)
    return HTML(start + f"<caption>{escape(caption)}</caption>" * bool(caption) + rest)
