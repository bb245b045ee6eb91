// Where each core, lane and counter lies, from top to bottom.

/** @import {Outline} from "./contract.js" */

const TRACK_HEIGHT = 18;
const LANE_PADDING = 2;
const GROUP_HEIGHT = 24;
const COUNTER_HEIGHT = 30;
// With more than fits in this height, only the first core of each kind starts open.
const OPEN_HEIGHT = 520;
export const COUNTER_GROUP = -1;

/** @typedef {{core: number, unit: number, firstTrack: number, depth: number}} Lane */
/** @typedef {{type: "group" | "lane" | "counter", index: number, y: number, height: number}} Row */
/** @typedef {{y: number, height: number, step: number, isBand: boolean}} Box a lane's first track; each next one is `step` lower */

export class Rows {
  /** @type {Row[]} */
  list = [];
  /** By lane. A lane that is filtered out has none. @type {(Box | undefined)[]} */
  boxes = [];
  height = 0;
  /** @type {Set<number>} */ closedGroups = new Set();
  /** @type {Set<number>} */ closedLanes = new Set();
  /** @type {Set<number>} */ hiddenGroups = new Set();
  /** @type {Set<number>} */ hiddenUnits = new Set();

  /** @param {Outline} outline */
  constructor(outline) {
    this.outline = outline;
    /** @type {Lane[]} */
    this.lanes = outline.lanes.map(([core, unit, first, stop]) => ({
      core,
      unit,
      firstTrack: first,
      depth: stop - first,
    }));
    /** The lanes of each core that has any. @type {Map<number, number[]>} */
    this.cores = new Map();
    this.laneOfTrack = new Uint32Array(outline.tracks.length);
    this.lanes.forEach(({ core, firstTrack, depth }, lane) => {
      if (!this.cores.get(core)?.push(lane)) this.cores.set(core, [lane]);
      this.laneOfTrack.fill(lane, firstTrack, firstTrack + depth);
    });
    this.reset();
  }

  reset() {
    for (const set of [this.closedGroups, this.closedLanes, this.hiddenGroups, this.hiddenUnits]) set.clear();
    this.lanes.forEach(({ depth }, lane) => depth > 4 && this.closedLanes.add(lane));
    this.arrange();
    if (this.height <= OPEN_HEIGHT) return;
    const seen = new Set();
    for (const core of this.cores.keys()) {
      const kind = this.outline.cores[core].replace(/\d+/g, "");
      if (seen.has(kind)) this.closedGroups.add(core);
      seen.add(kind);
    }
    // The open ones go on top, or a mix kernel's first vector core would lie below all its cube cores.
    const isClosed = (/** @type {number} */ core) => Number(this.closedGroups.has(core));
    this.cores = new Map([...this.cores].sort(([a], [b]) => isClosed(a) - isClosed(b)));
    this.arrange();
  }

  /** @param {boolean} open */
  openAll(open) {
    this.closedGroups = new Set(open ? [] : [...this.cores.keys(), COUNTER_GROUP]);
    if (open) this.closedLanes.clear();
  }

  /** @param {number} group */
  groupName(group) {
    return group === COUNTER_GROUP ? this.outline.counterGroup : this.outline.cores[group];
  }

  arrange() {
    [this.list, this.boxes, this.height] = [[], [], 0];
    for (const [core, all] of this.cores) {
      const lanes = all.filter((lane) => !this.hiddenUnits.has(this.lanes[lane].unit));
      if (this.hiddenGroups.has(core) || !lanes.length) continue;
      const top = this.#add("group", core, GROUP_HEIGHT);
      // A closed core shows its lanes as thin bands.
      const band = Math.min((GROUP_HEIGHT - 6) / lanes.length, 6);
      lanes.forEach((lane, at) => {
        if (this.closedGroups.has(core)) {
          const y = top + (GROUP_HEIGHT - band * lanes.length) / 2 + at * band;
          this.boxes[lane] = { y, height: band * 0.85, step: 0, isBand: true };
          return;
        }
        const step = this.closedLanes.has(lane) ? 0 : TRACK_HEIGHT + 1;
        const y = this.#add(
          "lane",
          lane,
          TRACK_HEIGHT + step * (this.lanes[lane].depth - 1) + 2 * LANE_PADDING,
        );
        this.boxes[lane] = { y: y + LANE_PADDING, height: TRACK_HEIGHT, step, isBand: false };
      });
    }
    if (!this.outline.counters.length || this.hiddenGroups.has(COUNTER_GROUP)) return;
    this.#add("group", COUNTER_GROUP, GROUP_HEIGHT);
    if (this.closedGroups.has(COUNTER_GROUP)) return;
    this.outline.counters.forEach((_, counter) => this.#add("counter", counter, COUNTER_HEIGHT));
  }

  /** @param {Row["type"]} type @param {number} index @param {number} height */
  #add(type, index, height) {
    this.list.push({ type, index, y: this.height, height });
    return (this.height += height) - height;
  }

  /** @param {number} top @param {number} bottom */
  within(top, bottom) {
    return this.list.filter((row) => row.y <= bottom && row.y + row.height > top);
  }

  /** The lanes that rows show, those of closed cores included. @param {Row[]} rows */
  lanesOf(rows) {
    return rows.flatMap(({ type, index }) => {
      if (type === "lane") return [index];
      const bands = type === "group" && this.closedGroups.has(index) ? this.cores.get(index) : undefined;
      return bands?.filter((lane) => this.boxes[lane]) ?? [];
    });
  }

  /** @param {number} track @returns {Box | undefined} */
  trackBox(track) {
    const lane = this.laneOfTrack[track];
    const box = this.boxes[lane];
    return box && { ...box, y: box.y + box.step * (track - this.lanes[lane].firstTrack) };
  }

  /** Undoes whatever hides a track. @param {number} track */
  expose(track) {
    const lane = this.laneOfTrack[track];
    const { core, unit, firstTrack } = this.lanes[lane];
    this.hiddenGroups.delete(core);
    this.hiddenUnits.delete(unit);
    this.closedGroups.delete(core);
    if (track > firstTrack) this.closedLanes.delete(lane);
  }
}
