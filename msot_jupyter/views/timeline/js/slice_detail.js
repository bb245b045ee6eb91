// The data pane's Slice Detail.
import { arrowsOf, detailsOf, placeOf } from "./details.js";
import { el, fill, linkButton, swatch } from "./dom.js";
import { formatFigure, formatNumber, formatTime } from "./format.js";

/** @import {Details, Frame} from "./details.js" */
/** @import {Slices} from "./slices.js" */
/** @import {State} from "./state.js" */

/** @param {State} state */
export function sliceDetail(state) {
  const panel = el("div", { class: "tl-detail" });
  let version = 0;

  async function refresh() {
    const [slices, slice, mine] = [state.slices, state.get("slice"), ++version];
    state.arrows = [];
    if (!slices || slice < 0)
      return void fill(panel, el("p", { class: "tl-muted" }, "Click a slice to see its details."));
    const { color } = state.outline.units[state.rows.lanes[state.laneOf(slice)].unit];
    const heading = el(
      "div",
      { class: "tl-heading" },
      swatch(color),
      el("b", {}, slices.name(slice)),
      el("span", { class: "tl-muted" }, placeOf(state, slice)),
    );
    // The times are here already; the rest may have to wait for a busy kernel.
    const times = timeFacts(state, slices, slice);
    fill(panel, heading, factList(times), el("p", { class: "tl-muted tl-late" }, "Waiting for the kernel…"));
    const details = await detailsOf(state, slice);
    if (mine !== version) return;
    const { before, mention, after, blame } = details.why;
    const link = blame < 0 ? mention : linkButton(mention, () => state.jumpTo(blame));
    const texts = [[details.row < 0 ? "Domain" : "Operands", details.operands]];
    fill(
      panel,
      heading,
      before && el("p", { class: "tl-why" }, before, link, after),
      factList([...times, ...workFacts(state, slices, details)]),
      factList(texts),
      ...details.stack.map(codeLine),
    );
    state.arrows = arrowsOf(slices, details);
    state.emit("drawing");
  }

  state.on(["slice", "time_unit", "loaded"], refresh);
  state.watch(refresh());
  return panel;
}

/** @param {State} state @param {Slices} slices @param {number} slice */
function timeFacts(state, slices, slice) {
  return [
    ["Start", formatTime(state, slices.start[slice])],
    ["End", formatTime(state, slices.end[slice])],
    ["Duration", formatTime(state, slices.duration(slice))],
  ];
}

/** @param {State} state @param {Slices} slices @param {Details} details */
function workFacts(state, slices, { slice, kind, flag, address, row }) {
  const seconds = slices.duration(slice) / state.outline.ticksPerUs / 1e6;
  return [
    ["Bytes", kind.bytes === null ? "" : formatNumber(kind.bytes)],
    ["Bandwidth", kind.bytes && seconds ? `${formatFigure(kind.bytes / seconds / 2 ** 30)} GB/s` : ""],
    ["Ops", kind.ops === null ? "" : formatNumber(kind.ops)],
    ["Type", kind.dtype ?? ""],
    ["Flag id", flag < 0 ? "" : String(flag)],
    ["Address", address < 0 ? "" : `0x${address.toString(16)}`],
    ["Row", row < 0 ? "" : String(row)],
  ];
}

/** Leaves out those with no value. @param {string[][]} facts */
function factList(facts) {
  const known = facts.filter(([, value]) => value);
  return (
    known.length > 0 &&
    el("dl", {}, ...known.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))))
  );
}

/** @param {Frame} frame */
function codeLine({ file, line, text }) {
  const place = `${file.split(/[\\/]/).pop()}, line ${line}`;
  return el(
    "div",
    { class: "tl-code" },
    el("span", { class: "tl-muted", title: file }, place),
    el("code", {}, text),
  );
}
