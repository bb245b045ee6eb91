// The ruler and the overview strip above the lanes.
import { formatNumber, formatTime } from "./format.js";
import { markerColor } from "./markers.js";
import { Pen, inkOn } from "./pen.js";
import { Shading } from "./shading.js";

/** @import {State} from "./state.js" */

/** The round times to label, in ticks, and the text for each. @param {State} state */
export function rulerMarks(state) {
  const [from, to] = state.window.map((tick) => tick * state.unitsPerTick);
  const digits = Math.log10(Math.max(Math.abs(to), 1)) + Math.max(0, 2 - Math.log10(to - from));
  const rough = Math.max(((to - from) * (56 + 8 * digits)) / state.width, state.inCycles ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const decimals = Math.min(12, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
  const first = Math.floor(from / step);
  const marks = Array.from({ length: Math.ceil((to - from) / step) + 1 }, (_, at) => ({
    tick: ((first + at) * step) / state.unitsPerTick,
    label: formatNumber((first + at) * step, decimals),
  }));
  return { marks, step: step / state.unitsPerTick };
}

/** @param {HTMLCanvasElement} canvas @param {State} state */
export function drawRuler(canvas, state) {
  const pen = new Pen(canvas, state.window);
  const { marks, step } = rulerMarks(state);
  for (const { tick, label } of marks) {
    const x = pen.x(tick);
    pen.rect(x, 4, 1, pen.height, pen.text, 0.3);
    for (let minor = 1; minor < 5; minor++)
      pen.rect(pen.x(tick + (minor * step) / 5), pen.height - 4, 1, 4, pen.text, 0.3);
    if (x >= 0 && x + 4 + pen.context.measureText(label).width < pen.width)
      pen.write(label, x + 4, 10, pen.text, 0.75);
  }
  const y = pen.height - 8;
  for (const marker of state.get("markers")) {
    const [left, right] = [pen.x(state.ticks(marker.start_us)), pen.x(state.ticks(marker.end_us))];
    if (right < 0 || left > pen.width) continue;
    const color = markerColor(marker);
    pen.rect(left, pen.height - 3, Math.max(right - left, 1), 3, color);
    const name = String(marker.name).slice(0, 24) || " ";
    pen.tag(name, left + pen.context.measureText(name).width / 2 + 5, y, color, inkOn(color));
  }
  const [from, to] = state.drag
    ? [state.drag.from, state.drag.to]
    : (state.get("area") && state.selectedTicks) || [];
  if (to > pen.from && from < pen.to) {
    const [left, right] = [Math.max(pen.x(from), 0), Math.min(pen.x(to), pen.width)];
    pen.rect(left, y - 1, right - left, 1, pen.accent);
    for (const tick of [from, to]) pen.rect(pen.x(tick), y - 5, 1, 13, pen.accent);
    pen.tag(formatTime(state, to - from), (left + right) / 2, y, pen.accent, "#fff");
  }
}

/** The whole run, a band for each unit, with the window as a frame. @param {HTMLCanvasElement} canvas @param {State} state */
export function drawOverview(canvas, state) {
  const pen = new Pen(canvas, state.span);
  const { overview, units, extent } = state.outline;
  const band = Math.min((pen.height - 6) / overview.length, 7);
  const shading = new Shading();
  overview.forEach(({ unit, busy }, at) => {
    const y = (pen.height - band * overview.length) / 2 + at * band;
    const bins = (busy.match(/../g) ?? []).map((byte) => parseInt(byte, 16));
    shading.add(Shading.resample(pen, bins, extent), units[unit].color, y, band * 0.85);
  });
  shading.draw(pen);
  for (const marker of state.get("markers"))
    pen.rect(pen.x(state.ticks(marker.start_us)), 0, 1, pen.height, markerColor(marker));
  const [left, right] = state.window.map((tick) => pen.x(tick));
  if (right - left > pen.width - 0.5) return;
  pen.rect(0, 0, left, pen.height, pen.background, 0.6);
  pen.rect(right, 0, pen.width - right, pen.height, pen.background, 0.6);
  pen.stroke(new Path2D(`M${left} 1H${right + 0.5}V${pen.height - 1}H${left}z`), pen.accent, 2);
}
