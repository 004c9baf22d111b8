"""Brings the README, the changelog and the files that pages link to into the manual's site."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parent.parent
OUTWARD_LINK = re.compile(r"\]\(\.\./([^)#]+)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = (page.read_text() for page in (ROOT / "docs").glob("*.md"))
    linked = {
        "LICENSE",
        "tracer/COPYING",
        *(it for page in pages for it in OUTWARD_LINK.findall(page)),
    }
    for place, source in ({it: it for it in linked} | {"index.md": "README.md"}).items():
        files.append(File.generated(config, place, abs_src_path=str(ROOT / source)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """The site is one folder, in which the root and `docs` fall together."""
    is_nested = "/" in page.file.src_uri
    return markdown if is_nested else re.sub(r"\]\((docs/|\.\./)", "](", markdown)
