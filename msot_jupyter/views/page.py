"""Views as one HTML page that needs no kernel and no network."""

from collections.abc import Sequence
from html import escape

from msot_jupyter.views.palette import THEME_CSS
from msot_jupyter.views.view import View

_PAGE_CSS = """
:root { color-scheme: light dark }
@media (prefers-color-scheme: dark) {
  :root { --jp-layout-color1: #1e1f22; --jp-ui-font-color1: #e4e4e4; --jp-brand-color1: #4aa3f5 }
  :root { --jp-mirror-editor-keyword-color: #6fcf74; --jp-mirror-editor-number-color: #8fd694 }
  :root { --jp-mirror-editor-string-color: #ff8a80; --jp-mirror-editor-comment-color: #7fb3b3 }
}
body { max-width: 1400px; margin: 0 auto; padding: 8px 24px 48px; font-size: 14px }
body { background: var(--msot-background) }
h1 { font-size: 22px; font-weight: 600; overflow-wrap: anywhere }
h2 { font-size: 16px; font-weight: 600; margin: 28px 0 10px }
nav { display: flex; flex-wrap: wrap; gap: 6px 20px; padding: 8px 0; margin-bottom: 12px }
nav { border-bottom: 1px solid var(--msot-border) }
nav a { color: var(--msot-accent); text-decoration: none }
"""


def page(title: str, views: Sequence[tuple[str, View]]) -> str:
    """The page's text, to be saved as UTF-8. A view whose title is empty gets no heading."""
    links, sections = [], []
    for number, (heading, view) in enumerate(views):
        if heading:
            links.append(f'<a href="#view-{number}">{escape(heading)}</a>')
        header = f"<h2>{escape(heading)}</h2>" if heading else ""
        sections.append(f'<section id="view-{number}">{header}{view.fragment()}</section>')
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{THEME_CSS}{_PAGE_CSS}</style>
</head>
<body class="msot">
<h1>{escape(title)}</h1>
<nav>{"".join(links)}</nav>
{"".join(sections)}
</body>
</html>
"""
