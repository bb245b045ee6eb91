import { el, fill, iconButton, linkButton } from "./dom.js";
import { formatTime } from "./format.js";

/** @import {Marker} from "./contract.js" */
/** @import {State} from "./state.js" */

/** @param {Marker} marker */
export function markerColor({ color }) {
  return color && /^#[0-9a-f]{6}$/i.test(color) ? color : "#e5484d";
}

/** @param {State} state @param {number} from @param {number} to */
export function addMarker(state, from, to = from) {
  const markers = state.get("markers");
  let number = markers.length + 1;
  while (markers.some(({ name }) => name === `Marker ${number}`)) number++;
  state.set("markers", [...markers, { name: `Marker ${number}`, ...state.interval(from, to) }]);
}

/** Marks the selection, or else the point under the pointer. @param {State} state */
export function markHere(state) {
  const [from, to] = state.selectedTicks ?? [state.tickAt(state.pointerX ?? state.width / 2)];
  addMarker(state, from, to);
}

/** The Marker List. @param {State} state */
export function markerPanel(state) {
  const panel = el("div");
  let isEditing = false;

  /** @param {Marker} marker @param {number} at */
  function line(marker, at) {
    const [from, to] = [state.ticks(marker.start_us), state.ticks(marker.end_us)];
    /** @param {"name" | "color"} field */
    const edit = (field) => (/** @type {{target: HTMLInputElement}} */ event) => {
      isEditing = true; // the field must outlive its own change
      state.set(
        "markers",
        state.get("markers").map((old, i) => (i === at ? { ...old, [field]: event.target.value } : old)),
      );
      isEditing = false;
    };
    const jump = () => {
      const half = (state.window[1] - state.window[0]) / 2;
      if (to > from) state.zoomTo(from, to, 0.25);
      else state.zoomTo(from - half, from + half);
    };
    return el(
      "div",
      { class: "tl-line" },
      el("input", {
        type: "color",
        "aria-label": "Marker colour",
        value: markerColor(marker),
        input: edit("color"),
      }),
      el("input", { type: "text", "aria-label": "Marker name", value: marker.name, input: edit("name") }),
      linkButton(formatTime(state, from) + (to > from ? ` + ${formatTime(state, to - from)}` : ""), jump),
      iconButton("close", "Delete marker", () =>
        state.set(
          "markers",
          state.get("markers").filter((_, i) => i !== at),
        ),
      ),
    );
  }

  function refresh() {
    if (isEditing) return;
    const markers = state.get("markers");
    fill(
      panel,
      el("div", { class: "tl-options" }, ...markers.map(line)),
      !markers.length && el("p", { class: "tl-muted" }, "No markers yet. Press K, or click the ruler."),
      el(
        "div",
        { class: "tl-line" },
        linkButton("Add marker", () => markHere(state)),
        markers.length > 0 && linkButton("Clear all", () => state.set("markers", [])),
      ),
    );
  }

  state.on(["markers", "time_unit"], refresh);
  refresh();
  return panel;
}
