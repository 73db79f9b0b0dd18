"""Makes the pictures of docs/gallery.md: `make pictures`. Arguments pick examples by name."""

import io
import sys
import tempfile
from pathlib import Path

import programs
from PIL import Image

import gallery

WIDTH = 400


def picture(example: str, scratch: Path) -> bytes:
    if example == "deployment":
        with programs.mandelbrot(scratch) as get:
            return get("/-0.7436,0.1318,0.004")[1]
    return next(gallery.run(scratch, example).folder.glob("*.png")).read_bytes()


def main() -> None:
    folder = gallery.ROOT / "docs/gallery"
    folder.mkdir(exist_ok=True)
    drawn = [path.stem for path in gallery.EXAMPLES.glob("*.yaml") if ".png" in path.read_text()]
    for example in sys.argv[1:] or [*drawn, "deployment"]:
        with tempfile.TemporaryDirectory() as scratch:
            image = Image.open(io.BytesIO(picture(example, Path(scratch)))).convert("RGB")
        # A small table's cells stay square.
        method = Image.Resampling.NEAREST if image.width < WIDTH / 2 else Image.Resampling.LANCZOS
        small = image.resize((WIDTH, WIDTH * image.height // image.width), method)
        small.save(folder / f"{example}.webp", quality=80)
        print(folder / f"{example}.webp")


if __name__ == "__main__":
    main()
