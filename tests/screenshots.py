"""Write the pictures of the app in docs/screenshots, from a demo built afresh: `make screenshots`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from rich.color import ColorSystem

from ageaudit.engine.demo.audit import audit_demo
from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.tui.app.widgets.gallery import Gallery
from tests.app.driver import opened
from tests.support import loopback

FOLDER = Path(__file__).parents[1] / "docs" / "screenshots"
WIDE = (160, 42)
NARROW = (100, 27)
"""For the gallery, since each cell of a face takes two elements in the file."""
# Each picture's terminal, and the keys that lead to it.
SHOTS = {
    "overview": (WIDE, []),
    "findings": (WIDE, ["2"]),
    "photos": (NARROW, ["2", "g"]),
    "correlations": (WIDE, ["3"]),
    "gate": (WIDE, ["5"]),
}


def self_contained(svg):
    """Rich links to a web font. The reader's own monospace font does as well."""
    svg = re.sub(r"@font-face \{.*?\}\s*|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return svg.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")


def compact(svg):
    """Rich gives each cell a long class name and a clip, which a file of one picture does not need."""
    svg = re.sub(r' clip-path="url\(#terminal-\d+-line-\d+\)"', "", svg)
    svg = re.sub(r"terminal-\d+-", "", svg).replace(' shape-rendering="crispEdges"', "")
    return svg.replace("<style>", "<style>rect { shape-rendering: crispEdges }", 1)


async def photograph(study, size, keys):
    async with opened(study, size) as app:
        app.app.console._color_system = ColorSystem.TRUECOLOR
        await app.press(*keys)
        await app.until(lambda: not any(gallery.loading_pictures for gallery in app.page.query(Gallery)))
        await app.pilot.pause(0.5)
        return compact(self_contained(app.app.export_screenshot(simplify=True)))


def main():
    loopback.confine()
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        study = audit_demo(Path(cache, "demo.db"), options=JobOptions(), watcher=Watcher())
        for name, (size, keys) in SHOTS.items():
            svg = asyncio.run(photograph(study.path, size, keys))
            assert tempfile.gettempdir() not in svg and "url(http" not in svg
            (FOLDER / f"{name}.svg").write_text(svg, encoding="utf-8")
            print(f"docs/screenshots/{name}.svg")


if __name__ == "__main__":
    main()
