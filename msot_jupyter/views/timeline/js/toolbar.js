import { filterPanel, flowPanel } from "./choices.js";
import { el, fill, iconButton } from "./dom.js";
import { formatFigure } from "./format.js";
import { ZOOM_STEP, helpPanel } from "./keys.js";
import { markerPanel } from "./markers.js";
import { Search } from "./search.js";

/** @import {State} from "./state.js" */

export class Toolbar {
  element = el("div", { class: "tl-toolbar", role: "toolbar" });
  #popover = el("div", { class: "tl-popover", role: "dialog", hidden: true });
  /** The button whose popover is open. @type {HTMLElement | null} */
  #opener = null;

  /** @param {State} state */
  constructor(state) {
    this.state = state;
    this.search = new Search(state);
    this.searchButton = iconButton("search", "Search", () =>
      this.showSearch(Boolean(this.search.element.hidden)),
    );
    const markers = markerPanel(state);
    const filter = this.#popoverButton("filter", "Filter", () => filterPanel(state));
    const flows = this.#popoverButton("flow", "Flow Events", () => flowPanel(state));
    const length = el("span", { class: "tl-length", title: "The visible time" });
    const critical = iconButton("path", "Critical Path", () => this.toggleCriticalPath());
    critical.append(el("span", { class: "tl-wide-only" }, "Critical path"));
    const highlight = iconButton("close", "Clear highlight", () => state.set("highlighted", ""));
    highlight.prepend("Highlight");
    highlight.classList.add("tl-active");
    const units = /** @type {const} */ (["cycles", "us"]).map((unit) =>
      el("button", { value: unit, click: () => state.set("time_unit", unit) }, unit === "us" ? "µs" : unit),
    );
    if (!state.outline.hasCauses)
      disable(
        critical,
        "A critical path needs a model: a file does not say what each instruction waited for",
      );
    if (state.outline.mhz === null) disable(units[0], "This trace does not record its clock");

    fill(
      this.element,
      this.#popoverButton("flag", "Marker List", () => markers),
      filter,
      this.searchButton,
      flows,
      iconButton("reset", "Reset", () => (this.showSearch(false), state.reset())),
      el(
        "div",
        { class: "tl-pill" },
        iconButton("minus", "Zoom Out", () => state.zoom(1 / ZOOM_STEP)),
        length,
        iconButton("plus", "Zoom In", () => state.zoom(ZOOM_STEP)),
      ),
      this.search.element,
      el(
        "div",
        { class: "tl-end" },
        highlight,
        critical,
        el("div", { class: "tl-pill" }, ...units),
        this.#popoverButton("help", "Help", helpPanel),
      ),
      this.#popover,
    );

    const refresh = () => {
      const [from, to] = state.window;
      length.textContent = `${formatFigure((to - from) * state.unitsPerTick)} ${state.unitName}`;
      highlight.hidden = !state.get("highlighted");
      critical.ariaPressed = String(state.get("critical_path"));
      for (const button of units) button.ariaPressed = String(button.value === state.get("time_unit"));
      filter.classList.toggle(
        "tl-active",
        state.rows.hiddenGroups.size + state.rows.hiddenUnits.size > 0 || !state.showFlags,
      );
      flows.classList.toggle("tl-active", state.directions.size > 0);
    };
    state.on(["window", "time_unit", "critical_path", "highlighted", "rows"], refresh);
    refresh();
  }

  toggleCriticalPath() {
    if (this.state.outline.hasCauses) this.state.set("critical_path", !this.state.get("critical_path"));
  }

  /** @param {boolean} isOpen */
  showSearch(isOpen) {
    this.search.show(isOpen);
    this.searchButton.ariaExpanded = String(isOpen);
  }

  /** Closes the popover, or else the search. False if neither was open. */
  closeSomething() {
    if (this.#opener) this.#closePopover();
    else if (this.search.element.hidden) return false;
    else this.showSearch(false);
    return true;
  }

  /** @param {Event} event a press anywhere on the page */
  closePopoverOutside(event) {
    const path = event.composedPath();
    if (this.#opener && !path.includes(this.#opener) && !path.includes(this.#popover)) this.#closePopover();
  }

  #closePopover() {
    this.#opener?.setAttribute("aria-expanded", "false");
    this.#opener = null;
    fill(this.#popover).hidden = true;
  }

  /** @param {Parameters<typeof iconButton>[0]} name @param {string} title @param {() => HTMLElement} content */
  #popoverButton(name, title, content) {
    const button = iconButton(name, title, () => {
      const wasOpen = this.#opener === button;
      this.#closePopover();
      if (wasOpen) return;
      this.#opener = button;
      button.ariaExpanded = "true";
      Object.assign(fill(this.#popover, content()), { hidden: false, ariaLabel: title });
      this.#popover.classList.toggle("tl-right", button.offsetLeft > this.element.clientWidth / 2);
    });
    return button;
  }
}

/** @param {HTMLButtonElement} button @param {string} reason */
function disable(button, reason) {
  Object.assign(button, { disabled: true, title: reason });
}
