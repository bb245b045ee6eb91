"""Times each tab of a report in real JupyterLab, from the click to its paint. It needs chromium on PATH."""

import argparse
import statistics
import sys
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser.lab import Notebook, browser_and_lab

ADD = """
%%kpp add --quiet
TILE, CORES = 2048, {cores}
TILES = {instructions} // 4 // CORES
gm_x, gm_y, gm_z = (Tensor("GM", "FP16", [CORES, TILES, TILE], "ND") for _ in range(3))
for core in each_core(CORES, "AIV"):
    x, y, z = (Tensor("UB", buffers=2) for _ in range(3))
    for i in each_tile(TILES):
        x.load(gm_x[core, i])
        y.load(gm_y[core, i])
        gm_z[core, i].load(vadd(x, y, z)()[0])
"""
MIX = """
%%kpp add --quiet
TILES = {instructions} // (24 * 8 + 48 * 4)
q, s, out = (Tensor("GM", dtype, [24, TILES, 64, 64], "ND") for dtype in ("FP16", "FP32", "FP32"))
for core in each_core(24, "AIC"):
    a1, b1, a0, b0 = (Tensor(memory, buffers=2) for memory in ("L1", "L1", "L0A", "L0B"))
    c = Tensor("L0C", "FP32", [64, 64], "ND", buffers=2)
    for i in each_tile(TILES):
        for l1, l0 in ((a1, a0), (b1, b0)):
            l1.load(q[core, i])
            l0.load(l1)
        s[core, i].load(mmad(a0, b0, c, True)()[0])
        for half in range(2):
            set_flag("PIPE-FIX", "PIPE-MTE2", 0, to_core=2 * core + half)
for core in each_core(48, "AIV"):
    x, y = Tensor("UB"), Tensor("UB")
    for i in each_tile(TILES):
        wait_flag("PIPE-FIX", "PIPE-MTE2", 0, from_core=core // 2)
        x.load(s[core // 2, i, core % 2 * 32 : core % 2 * 32 + 32])
        out[core // 2, i, core % 2 * 32 : core % 2 * 32 + 32].load(vexp(x, y)()[0])
"""
# What each tab shows once it is painted.
PAINTED = {
    "Verdict": "rect.bar",
    "Pipe utilization": "rect.bar",
    "Roofline": "path.dot",
    "Memory": "[data-path]",
    "Cores": ".msot-tile",
    "Source": "[data-pick]",
}
OPEN = """async (tab, painted) => {
    const began = performance.now();
    const {x, y} = tab.getBoundingClientRect();
    for (const type of ["pointerdown", "pointerup"]) {
        tab.dispatchEvent(new PointerEvent(type, {clientX: x + 5, clientY: y + 5, bubbles: true}));
    }
    const pane = [...tab.closest(".msot-tabs").querySelector(".widget-tab-contents").children]
        [[...tab.parentNode.children].indexOf(tab)];
    while (!pane.querySelector(painted)) {
        if (performance.now() - began > 60000) throw new Error("the tab was not painted");
        await new Promise(done => setTimeout(done, 5));
    }
    await new Promise(requestAnimationFrame);
    return (performance.now() - began) / 1000;
}"""


def time_tabs(notebook: Notebook, model: str) -> list[float]:
    notebook.edit(1, model)
    notebook.run(1)
    cell = notebook.run(2)
    cell.locator(".msot-timeline[data-loaded]").wait_for()
    seconds = []
    for title, painted in PAINTED.items():
        # A user reads for a moment, in which the tab before fills in.
        notebook.page.wait_for_timeout(300)
        notebook.python("pass")
        seconds.append(cell.locator(".lm-TabBar-tab", has_text=title).evaluate(OPEN, painted))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instructions", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    models = {
        "add, 1,000 instructions": ADD.format(cores=1, instructions=1000),
        "add, 40 cores": ADD.format(cores=40, instructions=args.instructions),
        "add, 1 core": ADD.format(cores=1, instructions=args.instructions),
        "mix, 72 cores": MIX.format(instructions=args.instructions),
    }
    with (
        browser_and_lab() as (browser, server),
        closing(Notebook(browser, server, ["%load_ext msot_jupyter", "", "add"], height=1600)) as notebook,
    ):
        notebook.run(0)
        print(f"Seconds to open each tab, at {args.instructions:,} instructions unless stated")
        print(f"{'':26}" + "".join(f"{title:>18}" for title in PAINTED))
        rows = [("first use of the kernel", models["add, 1,000 instructions"], 1)]
        for title, model, repeats in [*rows, *((*model, args.repeats) for model in models.items())]:
            runs = [time_tabs(notebook, model) for _ in range(repeats)]
            print(f"{title:26}" + "".join(f"{statistics.median(at):18.2f}" for at in zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
