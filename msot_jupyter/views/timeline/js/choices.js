// The popovers that are lists of tick boxes: Filter and Flow Events.
import { checkbox, el, fill, linkButton, swatch } from "./dom.js";
import { formatNumber } from "./format.js";
import { setMember } from "./labels.js";
import { COUNTER_GROUP } from "./rows.js";

/** @import {Direction} from "./arrows.js" */
/** @import {State} from "./state.js" */
/** @typedef {{id: number, name: string, color?: string, note?: string}} Choice */

const MAX_CHOICES = 300;

/**
 * Tick boxes, with All and None for those that the text filter lets through.
 * @param {string} title @param {Choice[]} choices
 * @param {(id: number) => boolean} isOn @param {(id: number, on: boolean) => void} turn @param {() => void} done
 */
function choiceList(title, choices, isOn, turn, done) {
  const options = el("div", { class: "tl-options" });
  const filter = el("input", {
    type: "search",
    placeholder: "Find",
    "aria-label": `Find in ${title}`,
    input: refresh,
  });
  const passing = () => choices.filter(({ name }) => name.toLowerCase().includes(filter.value.toLowerCase()));
  /** @param {boolean} on */
  const turnAll = (on) => () => {
    for (const { id } of passing()) turn(id, on);
    refresh();
    done();
  };
  function refresh() {
    const boxes = passing()
      .slice(0, MAX_CHOICES)
      .map(({ id, name, color, note }) => {
        const change = (/** @type {boolean} */ on) => (turn(id, on), done());
        return checkbox(
          isOn(id),
          change,
          color && swatch(color),
          el("span", {}, name),
          note && el("small", { class: "tl-muted" }, note),
        );
      });
    fill(options, ...boxes);
  }
  refresh();
  const header = el(
    "div",
    { class: "tl-line" },
    el("b", {}, title),
    linkButton("All", turnAll(true)),
    linkButton("None", turnAll(false)),
  );
  return el(
    "div",
    { class: "tl-choices", role: "group", "aria-label": title },
    header,
    choices.length > 8 && filter,
    options,
  );
}

/** @param {State} state */
export function filterPanel(state) {
  const { rows, outline } = state;
  /** @param {string} title @param {Choice[]} choices @param {Set<number>} hidden */
  const list = (title, choices, hidden) =>
    choiceList(
      title,
      choices,
      (id) => !hidden.has(id),
      (id, on) => setMember(hidden, id, !on),
      () => state.rearrange(),
    );
  const groups = [...rows.cores.keys(), ...(outline.counters.length ? [COUNTER_GROUP] : [])];
  const units = outline.units
    .map((unit, id) => ({ id, ...unit }))
    .filter(({ id }) => rows.lanes.some(({ unit }) => unit === id));
  const showFlags = (/** @type {boolean} */ on) => {
    state.showFlags = on;
    state.emit("rows");
  };
  return el(
    "div",
    {},
    el(
      "div",
      { class: "tl-columns" },
      list(
        "Cores",
        groups.map((id) => ({ id, name: rows.groupName(id) })),
        rows.hiddenGroups,
      ),
      list("Units", units, rows.hiddenUnits),
    ),
    checkbox(state.showFlags, showFlags, "Show set and wait instructions"),
  );
}

/** @param {State} state */
export function flowPanel(state) {
  const panel = el("div", { class: "tl-columns" }, el("p", { class: "tl-muted" }, "Loading…"));
  /** @param {Direction[]} directions */
  function show(directions) {
    const all = directions.map(({ source, target, is_flag, arrows }, id) => ({
      id,
      is_flag,
      name: `${source} → ${target}`,
      note: formatNumber(arrows),
    }));
    const lists = ["Flags", "Stalls for data"].map((title, at) => {
      const choices = all.filter(({ is_flag }) => is_flag === (at === 0));
      const turn = (/** @type {number} */ id, /** @type {boolean} */ on) =>
        setMember(state.directions, id, on);
      return (
        choices.length > 0 &&
        choiceList(
          title,
          choices,
          (id) => state.directions.has(id),
          turn,
          () => state.emit("rows"),
        )
      );
    });
    fill(
      panel,
      ...lists,
      !all.length && el("p", { class: "tl-muted" }, "No pipe waits for another in this run."),
    );
  }
  state.watch(state.parts.get("directions").then(show));
  return panel;
}
