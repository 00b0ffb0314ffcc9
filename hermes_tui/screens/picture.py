"""The screen as an SVG file that needs nothing from the network."""

from __future__ import annotations

import re
from typing import Any

from textual.app import App


def take_picture(app: App[Any]) -> str:
    svg = app.export_screenshot(title="hermes-tui", simplify=True)
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = re.sub(r"\s*<!--.*?-->", "", svg, count=1)
    return svg.replace("Fira Code, monospace", '"DejaVu Sans Mono", Menlo, Consolas, monospace')
