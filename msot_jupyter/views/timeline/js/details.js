// What is known of one slice. The kernel sends it a page at a time.
import { formatTime } from "./format.js";
import { SET, WAIT } from "./slices.js";

/** @import {Slices} from "./slices.js" */
/** @import {State} from "./state.js" */

/** @typedef {{bytes: number | null, ops: number | null, path: string | null, dtype: string | null, detail: string}} Kind */
/** @typedef {{file: string, line: number, caller: number, function: string, text: string}} Frame */
/**
 * @typedef {object} Page columns for a run of slices; -1 is none, and a column that the trace lacks is left out
 * @property {number[]} row of the events; -1 for a range
 * @property {Kind[]} kinds
 * @property {number[]} kind
 * @property {(string | null)[] | null} operands in place of the kind's
 * @property {number[]} [site]
 * @property {number[]} [flag]
 * @property {number[]} [address]
 * @property {number[]} [partner] the other end of a flag
 * @property {number[]} [blame] the slice that held it up, unless that lies outside this part of the run
 * @property {number[]} [waited] ticks
 * @property {number[]} [wording]
 * @property {[before: string, mention: string, after: string][]} [wordings] "{}" stands for the time waited
 */
/** @typedef {Awaited<ReturnType<typeof detailsOf>>} Details */

/** @param {State} state @param {number} slice */
export async function detailsOf(state, slice) {
  const size = state.outline.page;
  /** @type {[Page, Frame[]]} */
  const [page, sites] = await Promise.all([
    state.parts.get(`details/${Math.floor(slice / size)}`),
    state.parts.get("sources"),
  ]);
  const at = slice % size;
  const kind = page.kinds[page.kind[at]];
  const stack = [];
  for (let site = page.site?.[at] ?? -1; site >= 0; site = sites[site].caller) stack.push(sites[site]);
  const columns = [page.flag, page.address, page.partner, page.blame, page.waited, page.wording];
  const [flag, address, partner, blame, waited, wording] = columns.map((column) => column?.[at] ?? -1);
  const operands = page.operands?.[at] ?? kind.detail;
  const [before, mention, after] = page.wordings?.[wording] ?? ["", "", ""];
  const why = { before: before.replace("{}", formatTime(state, waited)), mention, after, blame };
  return { slice, kind, operands, stack, row: page.row[at], flag, address, partner, why };
}

/** "AIV0 · MTE2" @param {State} state @param {number} slice */
export function placeOf(state, slice) {
  const { core, unit } = state.rows.lanes[state.laneOf(slice)];
  return `${state.outline.cores[core]} · ${state.outline.units[unit].name}`;
}

/** From slice to slice: a flag's own arrow, and the one from the slice to blame. @param {Slices} slices @param {Details} details */
export function arrowsOf(slices, { slice, partner, why }) {
  const role = slices.role(slice);
  /** @type {[number, number][]} */
  const arrows = partner < 0 ? [] : [role === SET ? [slice, partner] : [partner, slice]];
  const isExplained = why.blame < 0 || why.blame === partner || (role === WAIT && partner >= 0);
  if (!isExplained && slices.track(why.blame) !== slices.track(slice)) arrows.push([why.blame, slice]);
  return arrows;
}
