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
