// The keyboard. Keys act only while the timeline has the focus.
import { el } from "./dom.js";
import { markHere } from "./markers.js";

/** @import {State} from "./state.js" */

export const ZOOM_STEP = 1.6;
const PAN_SHARE = 0.15;
const SCROLL_STEP = 44;

const HELP = [
  ["W / S", "Zoom in / out"],
  ["A / D, ← / →", "Pan"],
  ["↑ / ↓, wheel", "Scroll the lanes"],
  ["Ctrl + wheel", "Zoom"],
  ["Click", "Select a slice"],
  ["Drag", "Select an area"],
  ["Ctrl + drag", "Pan; so does dragging the ruler"],
  ["Alt + drag", "Zoom to an area"],
  ["Shift + Z, double-click", "Zoom to the selection"],
  ["Backspace", "Undo a zoom"],
  ["0", "Show the whole run"],
  [", / .", "Previous / next slice"],
  ["M", "Select the slice's time on all lanes"],
  ["K, click the ruler", "Add a marker"],
  ["C", "Critical path"],
  ["/", "Search"],
  ["Q", "Show or hide the data pane"],
  ["Esc", "Close, deselect, then leave"],
];

export function helpPanel() {
  const lines = HELP.flatMap(([keys, effect]) => [el("kbd", {}, keys), el("span", {}, effect)]);
  const note = el(
    "p",
    { class: "tl-muted" },
    "Click the timeline first: until then, keys and the wheel are the notebook's.",
  );
  return el("div", {}, el("div", { class: "tl-help" }, ...lines), note);
}

/** @param {State} state */
export function zoomToSelection(state) {
  const ticks = state.selectedTicks;
  if (ticks) state.zoomTo(ticks[0], ticks[1], 0.1);
}

/** @param {State} state @param {number} step */
function selectNeighbour(state, step) {
  const slice = state.get("slice");
  if (slice >= 0 && state.slices && state.slices.track(slice + step) === state.slices.track(slice))
    state.select(slice + step);
}

/** @param {State} state */
function toggleArea(state) {
  const ticks = state.get("area") ? null : state.selectedTicks;
  const lanes = state.rows.lanesOf(state.rows.list);
  state.select(state.get("slice"), ticks && { ...state.interval(ticks[0], ticks[1]), lanes });
}

/**
 * @param {HTMLElement} root @param {State} state
 * @param {import("./toolbar.js").Toolbar} toolbar @param {import("./pane.js").Pane} pane
 */
export function listenToKeys(root, state, toolbar, pane) {
  /** @type {Record<string, () => unknown>} */
  const actions = {
    w: () => state.zoom(ZOOM_STEP),
    s: () => state.zoom(1 / ZOOM_STEP),
    a: () => state.pan(-PAN_SHARE * state.width),
    d: () => state.pan(PAN_SHARE * state.width),
    arrowleft: () => actions.a(),
    arrowright: () => actions.d(),
    arrowup: () => state.scrollTo(state.scrollTop - SCROLL_STEP),
    arrowdown: () => state.scrollTo(state.scrollTop + SCROLL_STEP),
    z: () => zoomToSelection(state),
    backspace: () => state.undoZoom(),
    0: () => state.zoomTo(state.span[0], state.span[1]),
    ",": () => selectNeighbour(state, -1),
    ".": () => selectNeighbour(state, 1),
    m: () => toggleArea(state),
    k: () => markHere(state),
    c: () => toolbar.toggleCriticalPath(),
    "/": () => toolbar.showSearch(true),
    q: () => pane.toggle(),
    escape() {
      if (toolbar.closeSomething()) root.focus({ preventScroll: true });
      else if (state.selectedTicks || state.get("picked")) state.select(-1);
      else /** @type {HTMLElement} */ (document.activeElement).blur();
    },
  };
  root.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "checkbox";
    if (isTyping && key !== "escape") return;
    // A button must hear Enter and Space, which the notebook would otherwise take for itself.
    if (event.target !== root && (key === " " || key === "enter") && !event.shiftKey && !event.ctrlKey)
      event.stopPropagation();
    if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "0")) return;
    // To the notebook, a stray letter is a command: X cuts the cell.
    if (key.length === 1) event.stopPropagation();
    if (!Object.hasOwn(actions, key)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[key]();
  });
}
