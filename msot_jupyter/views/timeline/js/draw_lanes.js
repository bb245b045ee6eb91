// One frame of the lanes, from back to front.
import { drawFlows, drawOwnArrows } from "./arrows.js";
import { drawCounter } from "./counters.js";
import { drawPreview, drawSlices } from "./draw_slices.js";
import { markerColor } from "./markers.js";
import { Pen } from "./pen.js";
import { rulerMarks } from "./ruler.js";

/** @import {Row} from "./rows.js" */
/** @import {Slices} from "./slices.js" */
/** @import {State} from "./state.js" */

const DIMMING = 0.78;

/** @type {WeakMap<object, Slices>} */
const brightSlices = new WeakMap();

/** @param {HTMLCanvasElement} canvas @param {State} state */
export function drawLanes(canvas, state) {
  const pen = new Pen(canvas, state.window);
  const { slices, emphasis } = state;
  const rows = state.rows.within(state.scrollTop, state.scrollTop + pen.height);
  const lanes = state.rows.lanesOf(rows);
  drawBackdrop(pen, state, rows);
  for (const row of rows) if (row.type === "counter") drawCounter(pen, state, row);
  if (slices) drawSlices(pen, state, slices, lanes);
  else drawPreview(pen, state, lanes);
  if (slices && emphasis) {
    if (!brightSlices.has(emphasis)) brightSlices.set(emphasis, slices.subset(emphasis));
    pen.rect(0, 0, pen.width, pen.height, pen.background, DIMMING);
    drawSlices(pen, state, /** @type {Slices} */ (brightSlices.get(emphasis)), lanes);
  }
  if (slices) drawFlows(pen, state, slices);
  drawArea(pen, state, rows);
  drawTimes(pen, state);
  if (slices) drawSelected(pen, state, slices);
}

/** @param {Pen} pen @param {State} state @param {Row[]} rows */
function drawBackdrop(pen, state, rows) {
  for (const { tick } of rulerMarks(state).marks) pen.rect(pen.x(tick), 0, 1, pen.height, pen.text, 0.07);
  for (const row of rows) {
    const y = row.y - state.scrollTop;
    if (row.type === "group") pen.rect(0, y, pen.width, row.height, pen.text, 0.05);
    pen.rect(0, y + row.height - 1, pen.width, 1, pen.text, 0.07);
  }
  const { launched, extent } = state.outline;
  pen.rect(pen.x(extent[1]), 0, pen.x(state.span[1]) - pen.x(extent[1]), pen.height, pen.text, 0.06);
  if (launched === null || launched <= pen.from) return;
  const width = Math.min(pen.x(launched), pen.width);
  pen.rect(0, 0, width, pen.height, pen.text, 0.04);
  if (width > 50) pen.write("launch", width / 2, 12, pen.text, 0.55, "center");
}

/** Dims what is outside the dragged area. @param {Pen} pen @param {State} state @param {Row[]} rows */
function drawArea(pen, state, rows) {
  const { drag, scrollTop } = state;
  if (drag) {
    const [left, right] = [pen.x(drag.from), pen.x(drag.to)];
    pen.rect(left, drag.top - scrollTop, right - left, drag.bottom - drag.top, pen.accent, 0.2);
    for (const tick of [drag.from, drag.to]) pen.dashedLine(tick, pen.accent);
    return;
  }
  const area = state.get("area");
  if (!area) return;
  const ticks = [state.ticks(area.start_us), state.ticks(area.end_us)];
  const [left, right] = ticks.map((tick) => Math.max(0, Math.min(pen.width, pen.x(tick))));
  pen.rect(0, 0, left, pen.height, pen.background, 0.6);
  pen.rect(right, 0, pen.width - right, pen.height, pen.background, 0.6);
  const chosen = new Set(area.lanes);
  for (const row of rows) {
    const isChosen = state.rows.lanesOf([row]).some((lane) => chosen.has(lane));
    if (!isChosen) pen.rect(left, row.y - scrollTop, right - left, row.height, pen.background, 0.6);
  }
  for (const tick of ticks) pen.dashedLine(tick, pen.accent);
}

/** Markers and the cursor. @param {Pen} pen @param {State} state */
function drawTimes(pen, state) {
  for (const marker of state.get("markers")) {
    const [left, right] = [pen.x(state.ticks(marker.start_us)), pen.x(state.ticks(marker.end_us))];
    pen.rect(left, 0, right - left, pen.height, markerColor(marker), 0.08);
    for (const x of [left, right]) pen.rect(x, 0, 1, pen.height, markerColor(marker));
  }
  const cursor = state.get("cursor");
  if (cursor !== null) pen.rect(pen.x(state.ticks(cursor)) - 1, 0, 2, pen.height, pen.accent);
}

/** @param {Pen} pen @param {State} state @param {Slices} slices */
function drawSelected(pen, state, slices) {
  const slice = state.get("slice");
  const box = slice < 0 ? undefined : state.rows.trackBox(slices.track(slice));
  if (!box) return;
  const left = pen.snap(Math.max(pen.x(slices.start[slice]), -4));
  const right = pen.snap(Math.min(pen.x(slices.end[slice]), pen.width + 4));
  const frame = new Path2D();
  frame.rect(left - 1, box.y - state.scrollTop, Math.max(right - left + 1, 3), box.height);
  pen.stroke(frame, pen.text, 2);
  drawOwnArrows(pen, state, slices);
}
