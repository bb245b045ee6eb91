/** @import {Column} from "./parts.js" */

export const [WORK, SET, WAIT] = [0, 1, 2];

/**
 * The first index in [low, high) whose value is above `limit`, or `high`.
 * @param {ArrayLike<number>} sorted @param {number} limit @param {number} low @param {number} high
 */
export function firstAbove(sorted, limit, low = 0, high = sorted.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Slices as columns, one track after another. Within a track they are in order and do not overlap. */
export class Slices {
  /** @type {Float64Array[]} */
  #work = [];

  /**
   * @param {Column} start @param {Column} end @param {Column} label an index into `labels`
   * @param {[name: string, role: number, isRange: boolean][]} labels
   * @param {number[]} tracks the first slice of each track, then the number of slices
   */
  constructor(start, end, label, labels, tracks) {
    this.start = start;
    this.end = end;
    this.label = label;
    this.labels = labels;
    this.tracks = tracks;
    this.roles = Uint8Array.from(labels, ([, role]) => role);
  }

  /** @param {number} slice */
  name(slice) {
    return this.labels[this.label[slice]][0];
  }

  /** @param {number} slice */
  role(slice) {
    return this.roles[this.label[slice]];
  }

  /** @param {number} slice */
  isFlag(slice) {
    return this.role(slice) === SET || this.role(slice) === WAIT;
  }

  /** As drawn: a wait's includes its stall. @param {number} slice */
  duration(slice) {
    return this.end[slice] - this.start[slice];
  }

  /** @param {number} slice */
  track(slice) {
    return firstAbove(this.tracks, slice) - 1;
  }

  /** Ticks of work before each slice of a track, so that any run of slices is summed at once. @param {number} track */
  workBefore(track) {
    if (this.#work[track]) return this.#work[track];
    const { start, end, label, roles } = this;
    const first = this.tracks[track];
    const sums = new Float64Array(this.tracks[track + 1] - first + 1);
    for (let at = 1, slice = first; at < sums.length; at++, slice++) {
      sums[at] = sums[at - 1] + (roles[label[slice]] === WORK ? end[slice] - start[slice] : 0);
    }
    return (this.#work[track] = sums);
  }

  /**
   * The run of a track's slices that lie between two ticks. Those that only touch an edge are left out.
   * @param {number} track @param {number} from @param {number} to
   */
  between(track, from, to) {
    const [low, high] = [this.tracks[track], this.tracks[track + 1]];
    let first = firstAbove(this.end, from, low, high);
    while (first > low && this.start[first - 1] >= from) first--;
    let stop = firstAbove(this.start, to, first, high);
    while (stop > first && this.start[stop - 1] >= to && this.end[stop - 1] > to) stop--;
    return [first, stop];
  }

  /** The slice at a tick, or the nearest within `reach`. A thin one wins. @param {number} track @param {number} tick @param {number} reach */
  near(track, tick, reach) {
    const next = firstAbove(this.start, tick, this.tracks[track], this.tracks[track + 1]);
    let [best, least] = [-1, reach];
    const stop = Math.min(next + 2, this.tracks[track + 1]);
    for (let slice = Math.max(next - 3, this.tracks[track]); slice < stop; slice++) {
      const distance = Math.max(this.start[slice] - tick, tick - this.end[slice], 0);
      const score = this.duration(slice) > 2 * reach ? distance + 0.7 * reach : distance;
      if (score < least) [best, least] = [slice, score];
    }
    return best;
  }

  /** The slices whose name passes a test, in order. @param {(name: string) => boolean} test */
  named(test) {
    const passes = Uint8Array.from(this.labels, ([name]) => Number(test(name)));
    const found = new Uint32Array(this.label.length);
    let count = 0;
    for (let slice = 0; slice < found.length; slice++) if (passes[this.label[slice]]) found[count++] = slice;
    return found.slice(0, count);
  }

  /** Some of the slices, on the same tracks. @param {ArrayLike<number>} chosen */
  subset(chosen) {
    const sorted = Uint32Array.from(chosen).sort();
    /** @param {Column} column */
    const take = (column) => {
      const taken = column.slice(0, sorted.length);
      for (let at = 0; at < sorted.length; at++) taken[at] = column[sorted[at]];
      return taken;
    };
    const tracks = this.tracks.map((first) => firstAbove(sorted, first - 1));
    return new Slices(take(this.start), take(this.end), take(this.label), this.labels, tracks);
  }
}
