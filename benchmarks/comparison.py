"""Times suggestions and a comparison's tabs, and watches a kernel in which one cell runs again and again.

It needs chromium on PATH.
"""

import argparse
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.details import ADD, MIX, OPEN
from tests.browser.lab import Notebook, browser_and_lab

# What each tab shows once it is painted.
PAINTED = {
    "Pipe utilization": "rect.bar",
    "Roofline": "path.dot",
    "Memory": "[data-path]",
    "Cores": ".msot-tile",
    "Source": "[data-sign]",
    "Timeline": ".msot-stack > :last-child:is(.msot-timeline[data-ready], :has(.msot-timeline[data-ready]))",
}
SUGGEST = """
import time
began = time.process_time()
single.suggestions()
print(time.process_time() - began)
"""
GAUGES = """
import gc, ipywidgets, psutil
gc.collect()
print(psutil.Process().memory_info().rss >> 20, len(ipywidgets.Widget.get_manager_state()["state"]))
"""


def time_comparison(notebook: Notebook, model: str) -> list[float]:
    for source in (model.replace("%%kpp add", "%%kpp single").replace("buffers=2", "buffers=1"), model):
        notebook.edit(1, source)
        notebook.run(1)
    began = time.perf_counter()
    cell = notebook.run(2)
    cell.locator(".msot-live .msot-differences").first.wait_for()
    seconds = [time.perf_counter() - began]
    for title, painted in PAINTED.items():
        notebook.page.wait_for_timeout(300)
        seconds.append(cell.locator(".lm-TabBar-tab", has_text=title).evaluate(OPEN, painted))
    cell.locator(".msot-timeline[data-loaded]").nth(1).wait_for()
    return [*seconds, float(notebook.python(SUGGEST))]


def watch_reruns(notebook: Notebook, reruns: int) -> None:
    print("\nOne cell of 20,000 instructions with --baseline, under a live %kpp_compare")
    notebook.edit(1, ADD.format(cores=8, instructions=20_000).replace("--quiet", "--baseline add"))
    notebook.edit(2, "%kpp_compare")
    notebook.run(2)
    for done in range(1, reruns + 1):
        notebook.run(1)
        if done % max(reruns // 5, 1) == 0:
            print("after {:4} runs: {} MiB, {} widgets".format(done, *notebook.python(GAUGES).split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instructions", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--reruns", type=int, default=200)
    args = parser.parse_args()
    small = ADD.format(cores=1, instructions=1000)
    models = {
        "first use of the kernel": small,
        "add, 1,000 instructions": small,
        "add, 40 cores": ADD.format(cores=40, instructions=args.instructions),
        "add, 1 core": ADD.format(cores=1, instructions=args.instructions),
        "mix, 72 cores": MIX.format(instructions=args.instructions),
    }
    cells = ["%load_ext msot_jupyter", "", "%kpp_compare single add"]
    with browser_and_lab() as (browser, server):
        with closing(Notebook(browser, server, cells, height=2000)) as notebook:
            notebook.run(0)
            print(f"Seconds, at {args.instructions:,} instructions in each run unless stated")
            print(f"{'':24}" + "".join(f"{at:>17}" for at in ("First paint", *PAINTED, "Suggestions, CPU")))
            for at, (title, model) in enumerate(models.items()):
                runs = [time_comparison(notebook, model) for _ in range(args.repeats if at else 1)]
                medians = map(statistics.median, zip(*runs, strict=True))
                print(f"{title:24}" + "".join(f"{median:17.2f}" for median in medians))
        with closing(Notebook(browser, server, cells)) as notebook:
            notebook.run(0)
            watch_reruns(notebook, args.reruns)


if __name__ == "__main__":
    main()
