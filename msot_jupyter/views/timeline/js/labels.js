// The names to the left of the lanes. Only those in view exist.
import { el, fill, icon, swatch } from "./dom.js";

/** @import {Row} from "./rows.js" */
/** @import {State} from "./state.js" */

/** @param {Set<number>} set @param {number} member @param {boolean} belongs */
export function setMember(set, member, belongs) {
  if (belongs) set.add(member);
  else set.delete(member);
}

/** @param {HTMLElement} column @param {State} state */
export function drawLabels(column, state) {
  const rows = state.rows.within(state.scrollTop, state.scrollTop + state.height);
  fill(column, ...rows.map((row) => rowLabel(state, row)));
}

/** @param {State} state @param {Row} row */
function rowLabel(state, { type, index, y, height }) {
  const { rows, outline } = state;
  const { name, color } =
    type === "group"
      ? { name: rows.groupName(index), color: "" }
      : type === "lane"
        ? outline.units[rows.lanes[index].unit]
        : outline.counters[index];
  const attributes = {
    class: `tl-label tl-${type}`,
    title: name,
    style: `top:${y - state.scrollTop}px;height:${height}px`,
  };
  const content = [color && swatch(color), el("span", {}, name)];
  if (type === "counter" || (type === "lane" && rows.lanes[index].depth === 1))
    return el("div", attributes, ...content);
  const closed = type === "group" ? rows.closedGroups : rows.closedLanes;
  const isOpen = !closed.has(index);
  const click = () => {
    setMember(closed, index, isOpen);
    state.rearrange();
  };
  return el(
    "button",
    { ...attributes, "aria-expanded": String(isOpen), click },
    icon(isOpen ? "down" : "right"),
    ...content,
  );
}
