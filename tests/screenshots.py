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
SIZE = (160, 42)
# Each picture follows these keys, from where the one before left off.
SHOTS = {
    "overview": [],
    "findings": ["2"],
    "photos": ["enter", "g"],
    "correlations": ["3"],
    "gate": ["5"],
}


def self_contained(svg):
    """Rich links to a web font. The reader's own monospace font does as well."""
    svg = re.sub(r"@font-face \{.*?\}\s*|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return svg.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")


async def photograph(study):
    async with opened(study, SIZE) as app:
        app.app.console._color_system = ColorSystem.TRUECOLOR
        for name, keys in SHOTS.items():
            await app.press(*keys)
            await app.until(lambda: not any(gallery.loading_pictures for gallery in app.page.query(Gallery)))
            await app.pilot.pause(0.5)
            svg = self_contained(app.app.export_screenshot(simplify=True))
            assert tempfile.gettempdir() not in svg and "url(http" not in svg
            (FOLDER / f"{name}.svg").write_text(svg, encoding="utf-8")
            print(f"docs/screenshots/{name}.svg")


def main():
    loopback.confine()
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        study = audit_demo(Path(cache, "demo.db"), options=JobOptions(), watcher=Watcher())
        asyncio.run(photograph(study.path))


if __name__ == "__main__":
    main()
