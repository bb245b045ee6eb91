/** @import {Pen} from "./pen.js" */
/** @import {Slices} from "./slices.js" */
/** @import {State} from "./state.js" */
/** @typedef {{source: string, target: string, is_flag: boolean, arrows: number}} Direction */

// Arrows of one direction that leave a track closer together than this are drawn as one.
const ARROW_SPACING = 14;
const MAX_ARROWS = 300; // of one direction in one frame

/** Curves with heads, gathered so that they are stroked at once. */
class Arrows {
  lines = new Path2D();
  heads = new Path2D();

  /** @param {Pen} pen @param {State} state @param {Slices} slices */
  constructor(pen, state, slices) {
    this.pen = pen;
    this.state = state;
    this.slices = slices;
  }

  /** From the end of one slice to where the other could start: a wait's end, or anything else's start. @param {number} source @param {number} target */
  add(source, target) {
    const { pen, state, slices } = this;
    const [from, to] = [source, target].map((slice) => state.rows.trackBox(slices.track(slice)));
    if (!from || !to) return;
    const [y0, y1] = [from, to].map((box) => box.y + box.height / 2 - state.scrollTop);
    const x0 = pen.x(slices.end[source]);
    const x1 = pen.x(slices.start[target] < slices.end[source] ? slices.end[target] : slices.start[target]);
    this.lines.moveTo(x0, y0);
    if (x1 - x0 < 20 && y0 !== y1) {
      // With no room for a curve, it goes straight to the near edge.
      const down = Math.sign(y1 - y0);
      const tip = y1 - (down * to.height) / 4;
      this.lines.lineTo(x1, tip - 5 * down);
      this.heads.addPath(new Path2D(`M${x1} ${tip}l-3.5 ${-6 * down}h7z`));
      return;
    }
    const bend = Math.min(60, (x1 - x0) / 2);
    this.lines.bezierCurveTo(x0 + bend, y0, x1 - bend - 4, y1, x1 - 4, y1);
    this.heads.addPath(new Path2D(`M${x1} ${y1}l-6 -3.5v7z`));
  }
}

/** The selected slice's arrows. @param {Pen} pen @param {State} state @param {Slices} slices */
export function drawOwnArrows(pen, state, slices) {
  const arrows = new Arrows(pen, state, slices);
  for (const [source, target] of state.arrows) arrows.add(source, target);
  pen.stroke(arrows.lines, pen.background, 3.5, 0.8);
  pen.stroke(arrows.lines, pen.text, 1.5);
  pen.fill(arrows.heads, pen.text);
}

/** @type {WeakMap<object, Uint32Array>} */
const tracksOfFlows = new WeakMap();

/** The arrows of the ticked directions. @param {Pen} pen @param {State} state @param {Slices} slices */
export function drawFlows(pen, state, slices) {
  /** Pairs of slices, one direction after another. @type {Uint32Array | undefined} */
  const ends = state.directions.size ? state.want("flows") : undefined;
  if (!ends) return;
  const tracks = tracksOfFlows.get(ends) ?? Uint32Array.from(ends, (slice) => slices.track(slice));
  tracksOfFlows.set(ends, tracks);
  // Arrows between the bands of closed cores would only hide them.
  const isShown = Uint8Array.from(state.rows.laneOfTrack, (_, track) => {
    const box = state.rows.trackBox(track);
    return Number(
      box?.isBand === false && box.y + box.height > state.scrollTop && box.y < state.scrollTop + pen.height,
    );
  });
  let stop = 0;
  state.parts
    .peek("directions")
    .forEach((/** @type {Direction} */ direction, /** @type {number} */ number) => {
      const first = stop;
      stop += 2 * direction.arrows;
      if (!state.directions.has(number)) return;
      const arrows = new Arrows(pen, state, slices);
      const lastX = new Float32Array(isShown.length).fill(-Infinity);
      for (let at = first, drawn = 0; at < stop && drawn < MAX_ARROWS; at += 2) {
        if (!isShown[tracks[at]] && !isShown[tracks[at + 1]]) continue;
        const leaves = slices.end[ends[at]];
        if (leaves > pen.to || slices.end[ends[at + 1]] < pen.from) continue;
        const x = pen.x(leaves);
        if (Math.abs(x - lastX[tracks[at]]) < ARROW_SPACING) continue;
        lastX[tracks[at]] = x;
        arrows.add(ends[at], ends[at + 1]);
        drawn++;
      }
      pen.stroke(arrows.lines, pen.text, 1, 0.6, direction.is_flag ? [] : [3, 2]);
      pen.fill(arrows.heads, pen.text, 0.85);
    });
}
