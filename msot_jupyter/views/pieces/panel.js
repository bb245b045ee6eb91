// HTML from Python, with sortable tables and one element that can be picked.
import { initialize, markWhenDisconnected } from "../connection.js";

/**
 * @typedef {object} PanelModel
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(event: string, callback: () => void) => void} on
 */

/**
 * Sorts by a column, the largest first; the other way on a second click. Missing figures stay last.
 * @param {HTMLTableCellElement} heading
 */
function sortBy(heading) {
  const table = /** @type {HTMLTableElement} */ (heading.closest("table"));
  const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...table.tBodies[0].rows].map((row) => ({ row, cell: row.cells[heading.cellIndex] }));
  keyed.sort(({ cell: a }, { cell: b }) => {
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x && y) return sign * (Number(x) - Number(y));
    if (x || y) return x ? -1 : 1;
    return sign * (a.textContent ?? "").localeCompare(b.textContent ?? "", "en", { numeric: true });
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

/**
 * Scrolls only the element's own box: scrollIntoView would move the notebook too.
 * @param {Element} element
 */
function reveal(element) {
  const box = element.closest(".msot-scroll");
  if (!box) return;
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top + inner.height || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 2;
  }
}

/** @param {{model: PanelModel, el: HTMLElement}} context */
function render({ model, el }) {
  const save = (/** @type {string} */ name, /** @type {unknown} */ value) => {
    model.set(name, value);
    model.save_changes();
  };
  const mark = () => {
    for (const element of el.querySelectorAll("[data-pick]")) {
      const picked = element.getAttribute("data-pick") === model.get("picked");
      element.classList.toggle("msot-picked", picked);
      if (picked) reveal(element);
    }
  };
  const draw = () => {
    el.innerHTML = model.get("html");
    mark();
  };
  const act = (/** @type {Event} */ event) => {
    const target = /** @type {Element} */ (event.target);
    const pick = target.closest("[data-pick]")?.getAttribute("data-pick");
    if (pick) save("picked", pick === model.get("picked") && !model.get("keeps_pick") ? "" : pick);
    else if (target.matches(".msot-sortable th")) sortBy(/** @type {HTMLTableCellElement} */ (target));
  };
  el.addEventListener("click", act);
  el.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !(event.target instanceof HTMLButtonElement)) act(event);
  });
  markWhenDisconnected(model, el);
  model.on("change:html", draw);
  model.on("change:picked", mark);
  draw();

  // It has a width once it is laid out, and again when its tab is opened.
  const observer = new ResizeObserver(() => {
    if (!el.clientWidth) return;
    mark();
    if (model.get("report_shown") && !model.get("shown")) save("shown", true);
  });
  observer.observe(el);
  return () => observer.disconnect();
}

export default { initialize, render };
