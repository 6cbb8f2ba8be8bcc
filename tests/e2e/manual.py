"""The code blocks of the README and the docs."""

import re
from typing import NamedTuple

from lab import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


class Block(NamedTuple):
    page: str
    heading: str
    text: str

    def __str__(self):
        return f"{self.page}: {self.heading}"


def blocks(language):
    found = []
    for page in PAGES:
        heading = ""
        for title, kind, text in re.findall(r"(?ms)^#+ ([^\n]+)|^```(\w*)\n(.*?)^```", page.read_text()):
            heading = title or heading
            if text and kind == language:
                found.append(Block(page.stem, heading, text))
    return found


def block(language, name):
    """The first under "page: heading"."""
    return next(found.text for found in blocks(language) if str(found) == name)
