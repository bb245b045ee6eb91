// The data pane under the lanes.
import { el, fill, icon } from "./dom.js";
import { sliceDetail } from "./slice_detail.js";
import { SliceList } from "./slice_list.js";

/** @import {State} from "./state.js" */

export class Pane {
  element = el("div", { class: "tl-pane" });
  #tab = 0;
  #isOpen = false;
  #status = el("span", { class: "tl-status tl-muted", role: "status" });
  #toggle = el("button", { title: "Data pane (Q)", "aria-label": "Data pane", click: () => this.toggle() });

  /** @param {State} state */
  constructor(state) {
    this.panels = [sliceDetail(state), new SliceList(state).element];
    this.tabs = ["Slice Detail", "Slice List"].map((name, tab) =>
      el("button", { role: "tab", click: () => this.#open(tab) }, name),
    );
    const bar = el(
      "div",
      { class: "tl-tabs" },
      el("div", { role: "tablist" }, ...this.tabs),
      this.#status,
      this.#toggle,
    );
    this.element.append(bar, ...this.panels);

    const hasList = () => Boolean(state.get("area") || state.get("picked"));
    const follow = () => (hasList() ? this.#open(1) : state.get("slice") >= 0 && this.#open(0));
    state.on(["area", "picked"], follow);
    // A jump from the list leaves the list in view.
    state.on(["slice"], () => hasList() || (state.matches && this.#tab === 1) || follow());
    const report = () => {
      const hint = state.slices
        ? "Click a slice, or drag to select. Ctrl + wheel zooms."
        : "Loading the slices; a running cell comes first…";
      fill(this.#status, state.trouble ? `Could not load the data. ${state.trouble}` : hint);
    };
    state.on(["loaded", "trouble"], report);
    report();
    this.#show();
    follow();
  }

  toggle() {
    this.#isOpen = !this.#isOpen;
    this.#show();
  }

  /** @param {number} tab */
  #open(tab) {
    [this.#tab, this.#isOpen] = [tab, true];
    this.#show();
  }

  #show() {
    this.panels.forEach((panel, tab) => {
      panel.hidden = !this.#isOpen || tab !== this.#tab;
      this.tabs[tab].ariaSelected = String(!panel.hidden);
    });
    fill(this.#toggle, icon(this.#isOpen ? "up" : "down")).ariaExpanded = String(this.#isOpen);
  }
}
