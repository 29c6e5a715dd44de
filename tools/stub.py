"""Write `hilbert_nbdev/__init__.pyi`, which shows the lazily loaded names to editors and type checkers."""

from pathlib import Path

import hilbert_nbdev as hb

STUB = Path(__file__).parents[1] / "hilbert_nbdev/__init__.pyi"


def stub() -> str:
    lines = ["# Written by tools/stub.py from nbs/package.ipynb. Do not edit; run `make export`.", ""]
    lines += [f"from . import {name}" for name in hb._SUBMODULES]
    lines += [f"from .{module} import {name}" for name, module in hb._HOMES.items()]
    lines += ["", "__version__: str", "__all__ = [", *(f'    "{name}",' for name in hb.__all__), "]", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    STUB.write_text(stub(), "utf-8")
