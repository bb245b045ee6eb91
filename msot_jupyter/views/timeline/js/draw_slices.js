// Draws slices at a cost that depends on the pixels, not on the slices.
import { inkOn } from "./pen.js";
import { Shading, TOUCHED } from "./shading.js";
import { SET, WAIT, WORK, firstAbove } from "./slices.js";

/** @import {Pen} from "./pen.js" */
/** @import {Box} from "./rows.js" */
/** @import {Slices} from "./slices.js" */
/** @import {State} from "./state.js" */

// A slice this many pixels wide is a rectangle of its own. Narrower ones shade their pixels together.
const WIDE = 5;
const LETTER_WIDTH = 7;
// A closed lane draws its first tracks over one another.
const TRACKS_IN_A_BAND = 4;
const TRACKS_WHEN_CLOSED = 32;

/** @type {Map<string, CanvasPattern>} */
const hatchings = new Map();

/** Diagonal stripes, which tell a wait from work. @param {string} color */
function hatching(color) {
  if (!hatchings.has(color)) {
    const tile = new OffscreenCanvas(6, 6);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
    context.fillStyle = `${color}1c`;
    context.fillRect(0, 0, 6, 6);
    context.strokeStyle = `${color}70`;
    context.stroke(new Path2D("M-1 7L7 -1M-1 1L1 -1M5 7L7 5"));
    hatchings.set(color, /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat")));
  }
  return /** @type {CanvasPattern} */ (hatchings.get(color));
}

/** @param {Pen} pen @param {State} state @param {Slices} slices @param {number[]} lanes */
export function drawSlices(pen, state, slices, lanes) {
  const shading = new Shading();
  /** @type {(() => void)[]} */
  const onTop = [];
  for (const lane of lanes) {
    const { unit, firstTrack, depth } = state.rows.lanes[lane];
    const { color } = state.outline.units[unit];
    const box = /** @type {Box} */ (state.rows.boxes[lane]);
    const levels = box.step ? depth : Math.min(depth, box.isBand ? TRACKS_IN_A_BAND : TRACKS_WHEN_CLOSED);
    for (let level = levels - 1; level >= 0; level--) {
      const y = box.y + level * box.step - state.scrollTop;
      if (y > pen.height || y + box.height < 0) continue;
      const { shares, wide, points } = sortOut(pen, slices, firstTrack + level, box.isBand, state.showFlags);
      if (shares) shading.add(shares, color, y, box.height);
      onTop.push(() => {
        // In a closed lane the first track covers the others, and would cut their names in two.
        for (const slice of wide) drawWide(pen, slices, slice, color, y, box, box.step > 0 || level === 0);
        if (points.length) drawPoints(pen, points, color, y + box.height);
      });
    }
  }
  shading.draw(pen);
  for (const draw of onTop) draw();
}

/** The lanes' density, which came with the widget, while the slices are on their way. @param {Pen} pen @param {State} state @param {number[]} lanes */
export function drawPreview(pen, state, lanes) {
  const preview = state.parts.peek("preview");
  if (!preview) return;
  const bins = preview.length / state.rows.lanes.length;
  const shading = new Shading();
  for (const lane of lanes) {
    const { y, height } = /** @type {Box} */ (state.rows.boxes[lane]);
    const shares = Shading.resample(
      pen,
      preview.subarray(lane * bins, (lane + 1) * bins),
      state.outline.extent,
    );
    shading.add(shares, state.outline.units[state.rows.lanes[lane].unit].color, y - state.scrollTop, height);
  }
  shading.draw(pen);
}

/**
 * Divides a track's visible slices into wide ones, the ticks of lone instants, and shading for the rest.
 * @param {Pen} pen @param {Slices} slices @param {number} track @param {boolean} isBand @param {boolean} showFlags
 */
function sortOut(pen, slices, track, isBand, showFlags) {
  const { start, end, label, roles } = slices;
  const [first, stop] = slices.between(track, pen.from, pen.to);
  const isCrowded = stop - first > pen.width / 4;
  const cells = isBand && stop - first > pen.width ? Math.ceil(pen.width / 2) : pen.width;
  const [from, scale] = [pen.from, (pen.scale * cells) / pen.width];
  const shares = new Float32Array(cells);
  /** @type {number[]} */ const wide = [];
  /** @type {number[]} */ const points = [];
  const work = isCrowded ? slices.workBefore(track) : null;
  const base = slices.tracks[track];
  const stride = Math.ceil((2 * (stop - first)) / cells);
  const touched = showFlags && !isBand ? TOUCHED : 0;
  let isShaded = false;
  for (let slice = first; slice < stop;) {
    const left = (start[slice] - from) * scale;
    const right = (end[slice] - from) * scale;
    const cell = left < 0 ? 0 : Math.floor(left);
    if (work && right <= cell + 1) {
      // Take at once all the slices that end in this pixel. They are seldom more than `stride` away.
      const limit = from + (cell + 1) / scale;
      const near = Math.min(slice + stride, stop);
      const next = firstAbove(end, limit, slice + 1, near < stop && end[near] > limit ? near : stop);
      shares[cell] += (work[next - base] - work[slice - base]) * scale + touched;
      [slice, isShaded] = [next, true];
      continue;
    }
    const role = roles[label[slice]];
    if (showFlags || (role !== WAIT && role !== SET)) {
      if (right - left >= WIDE && !isBand) wide.push(slice);
      else if (!isCrowded && !isBand && (right === left || (role !== WORK && right - left < 1)))
        points.push(start[slice]);
      else {
        const last = Math.min(Math.max(Math.ceil(right), cell + 1), cells);
        for (let x = cell; x < last; x++) {
          const share = Math.min(right, x + 1) - Math.max(left, x);
          shares[x] += role === WORK ? Math.max(share, isCrowded ? TOUCHED : 0.4) : touched;
        }
        isShaded = true;
      }
    }
    slice++;
  }
  return { shares: isShaded ? shares : null, wide, points };
}

/** @param {Pen} pen @param {Slices} slices @param {number} slice @param {string} color @param {number} y @param {Box} box @param {boolean} isNamed */
function drawWide(pen, slices, slice, color, y, { height }, isNamed) {
  const left = Math.max(pen.x(slices.start[slice]), -2);
  const width = Math.min(pen.x(slices.end[slice]), pen.width + 2) - left - 1;
  const waits = slices.role(slice) === WAIT;
  pen.rect(left, y, width, height, waits ? hatching(color) : color);
  const letters = Math.floor((width - 6) / LETTER_WIDTH);
  if (letters < 4 || !isNamed) return;
  const whole = slices.name(slice);
  const name = whole.length <= letters ? whole : whole.replace(/^MOV-/, ""); // the path says more
  const text = name.length <= letters ? name : `${name.slice(0, letters - 1)}…`;
  pen.write(
    text,
    left + width / 2,
    y + height / 2 + 0.5,
    waits ? pen.text : inkOn(color),
    waits ? 0.75 : 1,
    "center",
  );
}

/** Arrowheads for what is too short to have a width. @param {Pen} pen @param {number[]} ticks @param {string} color @param {number} bottom */
function drawPoints(pen, ticks, color, bottom) {
  const path = new Path2D(ticks.map((tick) => `M${pen.x(tick)} ${bottom - 8}l3.5 8h-7z`).join(""));
  pen.stroke(path, pen.background, 1.5);
  pen.fill(path, color);
}
