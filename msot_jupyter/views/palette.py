"""Colours that every view shares."""

# One colour a unit, from the Okabe-Ito and Tol sets, which colour-blind readers can tell apart.
UNIT_COLORS = {
    "ALL": "#999933",
    "SCALAR": "#8c8c8c",
    "FLOWCTRL": "#aa4499",
    "MTE1": "#56b4e9",
    "CUBE": "#d55e00",
    "FIXP": "#cc79a7",
    "MTE2": "#0072b2",
    "VECTOR": "#009e73",
    "MTE3": "#e69f00",
    "CACHEMISS": "#882255",
    "USEMASK": "#7b68c8",
}
OTHER_COLOR = "#7f8fa6"

COMPARISON_COLOR = "#2f7ed8"  # blue
BASELINE_COLOR = "#35a874"  # green

# Everything under the class `msot` follows the notebook's theme through these variables.
THEME_CSS = """
.msot {
  --msot-background: var(--jp-layout-color1, #fff);
  --msot-text: var(--jp-ui-font-color1, #212121);
  --msot-muted: color-mix(in srgb, var(--msot-text) 70%, var(--msot-background));
  --msot-panel: color-mix(in srgb, var(--msot-text) 5%, var(--msot-background));
  --msot-grid: color-mix(in srgb, var(--msot-text) 10%, var(--msot-background));
  --msot-border: color-mix(in srgb, var(--msot-text) 22%, var(--msot-background));
  --msot-accent: var(--jp-brand-color1, #1976d2);
  --msot-better: var(--jp-success-color1, #388e3c);
  --msot-worse: var(--jp-error-color1, #d32f2f);
  --msot-warning: var(--jp-warn-color1, #f57c00);
  --msot-font: var(--jp-ui-font-family, system-ui, sans-serif);
  --msot-code-font: var(--jp-code-font-family, ui-monospace, monospace);
  color: var(--msot-text);
  font-family: var(--msot-font);
}
/* A picture takes its theme from this, since it cannot see the page's variables. */
:is([data-jp-theme-light="true"], .vscode-light) .msot { color-scheme: light }
:is([data-jp-theme-light="false"], .vscode-dark) .msot { color-scheme: dark }
/* A wide picture scrolls rather than shrinking until its labels cannot be read. */
.msot .msot-picture { overflow-x: auto }
.msot .msot-picture img { max-width: max(100%, 800px) }
"""


def unit_color(unit: str) -> str:
    return UNIT_COLORS.get(unit, OTHER_COLOR)
