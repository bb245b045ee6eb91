// The data pane's Slice List: the selection, or else what the search found, by name.
import { placeOf } from "./details.js";
import { el, fill, iconButton, linkButton } from "./dom.js";
import { counted, formatNumber, formatTicks } from "./format.js";

/** @import {Slices} from "./slices.js" */
/** @import {State} from "./state.js" */
/** @typedef {{label: number, name: string, isRange: boolean, count: number, total: number, mean: number, longest: number, shortest: number}} Group */

const COLUMNS = /** @type {const} */ (["name", "count", "total", "mean", "longest", "shortest"]);
const MAX_NAMES = 200;
const OCCURRENCES_A_PAGE = 50;

/** @param {State} state @param {Slices} slices @returns {Promise<ArrayLike<number>>} */
async function listedSlices(state, slices) {
  const [area, picked] = [state.get("area"), state.get("picked")];
  if (!area) return picked ? state.parts.get(picked) : (state.matches ?? []);
  const runs = area.lanes.flatMap((lane) => {
    const { firstTrack, depth } = state.rows.lanes[lane];
    const [from, to] = [state.ticks(area.start_us), state.ticks(area.end_us)];
    return Array.from({ length: depth }, (_, level) => slices.between(firstTrack + level, from, to));
  });
  const found = new Uint32Array(runs.reduce((count, [first, stop]) => count + stop - first, 0));
  let at = 0;
  for (const [first, stop] of runs) for (let slice = first; slice < stop; slice++) found[at++] = slice;
  return found;
}

/** @param {number} label @param {string} name @returns {Group} */
function emptyGroup(label, name, isRange = false) {
  return { label, name, isRange, count: 0, total: 0, mean: 0, longest: 0, shortest: Infinity };
}

/** @param {Group} group @param {number} count @param {number} total @param {number} longest @param {number} shortest */
function addTo(group, count, total, longest, shortest) {
  group.count += count;
  group.total += total;
  group.mean = group.total / group.count;
  group.longest = Math.max(group.longest, longest);
  group.shortest = Math.min(group.shortest, shortest);
}

/** @param {Slices} slices @param {ArrayLike<number>} listed @param {(slice: number) => number} durationOf */
function groupByName(slices, listed, durationOf) {
  /** @type {Group[]} */
  const byLabel = new Array(slices.labels.length);
  for (let at = 0; at < listed.length; at++) {
    const [label, duration] = [slices.label[listed[at]], durationOf(listed[at])];
    const [name, , isRange] = slices.labels[label];
    addTo((byLabel[label] ??= emptyGroup(label, name, isRange)), 1, duration, duration, duration);
  }
  return byLabel.filter(Boolean);
}

/** Of the instructions alone, since a range's time is theirs over again. @param {Group[]} groups */
function totalsOf(groups) {
  const totals = emptyGroup(-1, "Totals");
  for (const { isRange, count, total, longest, shortest } of groups)
    if (!isRange) addTo(totals, count, total, longest, shortest);
  return totals.count ? totals : { ...totals, shortest: 0 };
}

export class SliceList {
  element = el("div", { class: "tl-list" });
  #names = el("div", { class: "tl-table" });
  #occurrences = el("div", { class: "tl-table tl-occurrences" });
  #filter = el("input", {
    type: "search",
    placeholder: "Filter names",
    "aria-label": "Filter names",
    input: () => this.#showNames(),
  });
  /** @type {ArrayLike<number>} */
  #listed = [];
  /** @type {Group[]} */
  #groups = [];
  /** By slice, the ticks that are drawn before a wait itself begins. @type {ArrayLike<number>} */
  #stall = [];
  /** @type {(typeof COLUMNS)[number]} */
  #sortBy = "total";
  #descending = true;
  #version = 0;

  /** @param {State} state */
  constructor(state) {
    this.state = state;
    state.on(["area", "picked", "matches", "hidden", "loaded", "time_unit"], () => this.#refresh());
    state.watch(this.#refresh());
  }

  async #refresh() {
    const [{ slices }, mine] = [this.state, ++this.#version];
    const listed = slices ? this.state.shown(await listedSlices(this.state, slices)) : [];
    if (listed.length && this.state.outline.hasStalls) this.#stall = await this.state.parts.get("stall");
    if (mine !== this.#version) return;
    this.#listed = listed;
    this.#groups = slices ? groupByName(slices, listed, (slice) => this.#duration(slices, slice)) : [];
    if (!listed.length) {
      const hint = this.state.get("area")
        ? "There are no slices in the selection."
        : "Drag across the lanes to list their slices.";
      return void fill(this.element, el("p", { class: "tl-muted" }, hint));
    }
    const copy = linkButton("Copy table", () => navigator.clipboard.writeText(this.#asText()));
    const ranges = this.#groups.reduce((sum, { isRange, count }) => sum + (isRange ? count : 0), 0);
    const held =
      counted(listed.length - ranges, "slice") + (ranges ? ` and ${counted(ranges, "range")}` : "");
    const summary = el("span", { class: "tl-muted" }, `${held}; times in ${this.state.unitName}`);
    const tables = el("div", { class: "tl-tables" }, this.#names, fill(this.#occurrences));
    fill(
      this.element,
      el("div", { class: "tl-line" }, summary, this.#filter, Boolean(navigator.clipboard) && copy),
      tables,
    );
    this.#showNames();
  }

  /** As in `profile.events`, without a wait's stall. @param {Slices} slices @param {number} slice */
  #duration(slices, slice) {
    return slices.duration(slice) - (this.#stall[slice] ?? 0);
  }

  /** The names that pass the filter, sorted, under their totals. */
  #rows() {
    const [wanted, key] = [this.#filter.value.toLowerCase(), this.#sortBy];
    const groups = this.#groups.filter(({ name }) => name.toLowerCase().includes(wanted));
    groups.sort((a, b) => (a[key] < b[key] ? -1 : Number(a[key] > b[key])) * (this.#descending ? -1 : 1));
    return [totalsOf(groups), ...groups];
  }

  /** @param {Group} group */
  #cells({ name, isRange, count, total, mean, longest, shortest }) {
    return [
      isRange ? `${name} (range)` : name,
      formatNumber(count),
      ...[total, mean, longest, shortest].map((ticks) => formatTicks(this.state, ticks, 1)),
    ];
  }

  /** For a spreadsheet, which must not take a name for a formula. */
  #asText() {
    const lines = this.#rows().map((group) => {
      const [name, ...figures] = this.#cells(group);
      return [
        name.replace(/\s/g, " ").replace(/^ *[=+\-@"]/, "'$&"),
        ...figures.map((text) => text.replaceAll(",", "")),
      ];
    });
    return [COLUMNS, ...lines].map((line) => line.join("\t")).join("\n");
  }

  #showNames() {
    const headers = COLUMNS.map((column) => {
      const click = () => {
        this.#descending = column === this.#sortBy ? !this.#descending : column !== "name";
        this.#sortBy = column;
        this.#showNames();
      };
      const order = column === this.#sortBy && (this.#descending ? "descending" : "ascending");
      return el(
        "th",
        { "aria-sort": order },
        el("button", { click }, column[0].toUpperCase() + column.slice(1)),
      );
    });
    const rows = this.#rows();
    const lines = rows
      .slice(0, MAX_NAMES + 1)
      .map((group) =>
        group.label < 0
          ? el("tr", { class: "tl-totals" }, ...this.#cells(group).map((text) => el("td", {}, text)))
          : choosableRow(this.#cells(group), () => this.#open(group)),
      );
    const more = rows.length - lines.length;
    fill(
      this.#names,
      table(headers, lines),
      more > 0 && el("p", { class: "tl-muted" }, `and ${counted(more, "more name")}`),
    );
  }

  /** Lists a name's slices and jumps to the longest. @param {Group} group */
  #open({ label, count, longest }) {
    const [slices, listed] = [/** @type {Slices} */ (this.state.slices), this.#listed];
    const found = new Uint32Array(count);
    for (let at = 0, kept = 0; at < listed.length; at++)
      if (slices.label[listed[at]] === label) found[kept++] = listed[at];
    const at = found.findIndex((slice) => this.#duration(slices, slice) === longest);
    this.state.jumpTo(found[at]);
    this.#showOccurrences(slices, found, at - (at % OCCURRENCES_A_PAGE));
  }

  /** @param {Slices} slices @param {Uint32Array} found @param {number} first */
  #showOccurrences(slices, found, first) {
    const { state } = this;
    const page = [...found.subarray(first, first + OCCURRENCES_A_PAGE)];
    const lines = page.map((slice) => {
      const cells = [
        placeOf(state, slice),
        formatTicks(state, slices.start[slice] + (this.#stall[slice] ?? 0)),
        formatTicks(state, this.#duration(slices, slice)),
      ];
      return choosableRow(cells, () => state.jumpTo(slice), slice === state.get("slice"));
    });
    /** @param {number} to */
    const turn = (to) => () => to >= 0 && to < found.length && this.#showOccurrences(slices, found, to);
    const pager = el(
      "div",
      { class: "tl-line" },
      iconButton("left", "Previous page", turn(first - OCCURRENCES_A_PAGE)),
      `${formatNumber(first + 1)}–${formatNumber(first + page.length)} of ${formatNumber(found.length)}`,
      iconButton("right", "Next page", turn(first + OCCURRENCES_A_PAGE)),
    );
    const headers = ["Lane", "Start", "Duration"].map((text) => el("th", {}, text));
    fill(this.#occurrences, table(headers, lines), found.length > page.length && pager);
  }
}

/** @param {HTMLElement[]} headers @param {HTMLElement[]} lines */
function table(headers, lines) {
  return el("table", {}, el("thead", {}, el("tr", {}, ...headers)), el("tbody", {}, ...lines));
}

/** @param {string[]} cells @param {() => void} choose */
function choosableRow([name, ...figures], choose, isChosen = false) {
  const click = () => {
    row.parentElement?.querySelector(".tl-chosen")?.classList.remove("tl-chosen");
    row.classList.add("tl-chosen");
    choose();
  };
  const first = el("td", { title: name }, el("button", {}, name));
  const row = el(
    "tr",
    { class: isChosen && "tl-chosen", click },
    first,
    ...figures.map((text) => el("td", {}, text)),
  );
  return row;
}
