import { counterReader } from "./counters.js";
import { detailsOf, placeOf } from "./details.js";
import { el, fill } from "./dom.js";
import { clamp, formatFigure, formatTime } from "./format.js";

/** @import {State} from "./state.js" */

const REACH = 4; // pixels by which the pointer may miss a thin slice
const REST_MS = 120; // the kernel is asked for a slice's line only once the pointer rests

/** The slice at a point of the lanes' canvas, or -1. @param {State} state @param {number} x @param {number} y */
export function sliceAt(state, x, y) {
  const { rows, slices } = state;
  y += state.scrollTop;
  const tick = state.tickAt(x);
  for (const lane of rows.lanesOf(rows.within(y, y))) {
    const [box, { firstTrack, depth }] = [rows.boxes[lane], rows.lanes[lane]];
    if (!slices || !box || (box.isBand && (y < box.y || y > box.y + box.height + 1))) continue;
    const level = box.step ? clamp(Math.floor((y - box.y) / box.step), 0, depth - 1) : 0;
    for (let track = firstTrack + level; track < firstTrack + (box.step ? level + 1 : depth); track++) {
      const slice = slices.near(track, tick, state.tickAt(x + REACH) - tick);
      if (slice >= 0 && (state.showFlags || !slices.isFlag(slice))) return slice;
    }
  }
  return -1;
}

export class Tooltip {
  element = el("div", { class: "tl-tooltip", role: "tooltip", hidden: true });
  #slice = -1;
  #timer = 0;
  #point = [0, 0];

  /** @param {State} state @param {HTMLElement} canvas */
  constructor(state, canvas) {
    this.state = state;
    this.canvas = canvas;
    state.on(["window", "scroll", "rows"], () => this.hide());
  }

  hide() {
    clearTimeout(this.#timer);
    this.#slice = -1;
    this.element.hidden = true;
    this.canvas.style.cursor = "";
  }

  /** @param {number} x @param {number} y on the lanes' canvas */
  show(x, y) {
    const { state } = this;
    const slice = sliceAt(state, x, y);
    if (slice < 0 || slice !== this.#slice) {
      this.hide();
      if (!(slice < 0 ? this.#describeCounter(x, y) : this.#describeSlice(slice))) return;
    }
    this.#point = [x, y];
    this.element.hidden = false;
    this.#place();
  }

  /** Beside the pointer, on the side where there is room. */
  #place() {
    const { element, canvas, state } = this;
    const [x, y] = this.#point;
    const left = x + 14 + element.offsetWidth > state.width ? x - 10 - element.offsetWidth : x + 14;
    const top = y + 16 + element.offsetHeight > state.height ? y - 10 - element.offsetHeight : y + 16;
    element.style.translate = `${Math.max(0, canvas.offsetLeft + left)}px ${canvas.offsetTop + top}px`;
  }

  /** @param {number} slice */
  #describeSlice(slice) {
    const { state } = this;
    if (!state.slices) return false;
    this.#slice = slice;
    this.canvas.style.cursor = "pointer";
    const times = `${formatTime(state, state.slices.duration(slice))}, from ${formatTime(state, state.slices.start[slice])}`;
    const place = el("span", { class: "tl-muted" }, placeOf(state, slice));
    fill(
      this.element,
      el("div", {}, el("b", {}, state.slices.name(slice)), " ", place),
      el("div", {}, times),
    );
    const addLine = async () => {
      const [frame] = (await detailsOf(state, slice)).stack;
      if (!frame || this.#slice !== slice) return;
      this.element.append(
        el("div", {}, el("span", { class: "tl-muted" }, `line ${frame.line} `), el("code", {}, frame.text)),
      );
      this.#place();
    };
    this.#timer = setTimeout(() => state.watch(addLine()), REST_MS);
    return true;
  }

  /** @param {number} x @param {number} y */
  #describeCounter(x, y) {
    const { state } = this;
    const [row] = state.rows.within(y + state.scrollTop, y + state.scrollTop);
    const read = row?.type === "counter" && counterReader(state, row.index);
    if (!read) return false;
    const { name, unit } = state.outline.counters[row.index];
    const figure = `${formatFigure(read(Math.floor(x)))} ${unit} at ${formatTime(state, state.tickAt(x))}`;
    fill(this.element, el("div", {}, el("b", {}, name)), el("div", {}, figure));
    return true;
  }
}
