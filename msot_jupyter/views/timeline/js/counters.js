import { formatFigure } from "./format.js";
import { firstAbove } from "./slices.js";

/** @import {Pen} from "./pen.js" */
/** @import {Row} from "./rows.js" */
/** @import {State} from "./state.js" */

/** A counter as steps: each value holds until the next time. */
class Steps {
  /** @param {Float64Array} part its times, then its values */
  constructor(part) {
    this.times = part.subarray(0, part.length / 2);
    this.values = part.subarray(part.length / 2);
    this.areaBefore = new Float64Array(this.times.length);
    for (let at = 1; at < this.times.length; at++) {
      this.areaBefore[at] =
        this.areaBefore[at - 1] + this.values[at - 1] * (this.times[at] - this.times[at - 1]);
    }
  }

  /** @param {number} from @param {number} to */
  mean(from, to) {
    const [first, last] = [firstAbove(this.times, from) - 1, firstAbove(this.times, to) - 1];
    return first === last
      ? (this.values[first] ?? 0)
      : (this.#area(last, to) - this.#area(first, from)) / (to - from);
  }

  /** @param {number} step @param {number} tick */
  #area(step, tick) {
    return step < 0 ? 0 : this.areaBefore[step] + this.values[step] * (tick - this.times[step]);
  }
}

/** @type {WeakMap<Float64Array, Steps>} */
const stepsOfPart = new WeakMap();

/** A counter's mean over one pixel, or undefined until it has arrived. @param {State} state @param {number} counter */
export function counterReader(state, counter) {
  const part = state.slices && state.want(`counter/${counter}`);
  if (!part) return undefined;
  const steps = stepsOfPart.get(part) ?? new Steps(part);
  stepsOfPart.set(part, steps);
  const [from, to] = state.window;
  const pixel = (to - from) / state.width;
  return (/** @type {number} */ x) => steps.mean(from + x * pixel, from + (x + 1) * pixel);
}

/** Scaled to the highest value in view, which is written in the corner. @param {Pen} pen @param {State} state @param {Row} row */
export function drawCounter(pen, state, row) {
  const read = counterReader(state, row.index);
  if (!read) return;
  const { color, unit } = state.outline.counters[row.index];
  const values = Array.from({ length: pen.width }, (_, x) => read(x));
  const [lowest, highest] = [Math.min(0, ...values), Math.max(0, ...values)];
  const [top, bottom] = [row.y - state.scrollTop + 3, row.y - state.scrollTop + row.height - 1];
  const scale = (bottom - top) / (highest - lowest || 1);
  const heights = values.map((value) => pen.snap((value - lowest) * scale));
  for (let x = 0, from = 0; x < heights.length; x++) {
    if (heights[x + 1] === heights[x]) continue;
    if (heights[x] > 0) {
      pen.rect(from, bottom - heights[x], x + 1 - from, heights[x], color, 0.4);
      pen.rect(from, bottom - heights[x], x + 1 - from, 1, color);
    }
    from = x + 1;
  }
  const label = `${formatFigure(highest)} ${unit}`.trim();
  pen.rect(2, top + 2, pen.context.measureText(label).width + 8, 14, pen.background, 0.8);
  pen.write(label, 6, top + 9.5, pen.text, 0.8);
}
