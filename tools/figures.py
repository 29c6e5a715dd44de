"""Keep the notebooks small: store each large saved figure with a palette of 256 colours."""

import io
import re
from base64 import b64decode, b64encode
from pathlib import Path

from PIL import Image


def smaller(found: re.Match[str]) -> str:
    image = Image.open(io.BytesIO(b64decode(found[0])))
    if image.mode == "P":
        return found[0]
    page = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    small = page.quantize(method=Image.Quantize.FASTOCTREE)
    # White was averaged with the palest colours, and would show as a grey box on the page.
    small.putpalette([255 if channel >= 248 else channel for channel in small.getpalette()])
    file = io.BytesIO()
    small.save(file, "png", optimize=True)
    return b64encode(file.getvalue()).decode()


if __name__ == "__main__":
    for path in Path("nbs").rglob("*.ipynb"):
        text = path.read_text("utf-8")
        if (shrunk := re.sub(r'(?<="image/png": ")[\w+/=]{100000,}', smaller, text)) != text:
            path.write_text(shrunk, "utf-8")
