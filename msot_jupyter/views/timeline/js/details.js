// What is known of one slice. The kernel sends it a page at a time.
import { formatTime } from "./format.js";
import { SET, WAIT, WORK } from "./slices.js";

/** @import {Slices} from "./slices.js" */
/** @import {State} from "./state.js" */

/** @typedef {{bytes: number | null, ops: number | null, path: string | null, dtype: string | null, detail: string}} Kind */
/** @typedef {{file: string, line: number, caller: number, function: string, text: string}} Frame */
/**
 * @typedef {object} Page columns for a run of slices; -1 is none, and a column that the trace lacks is null
 * @property {number[]} row of the events; -1 for a range
 * @property {number[]} stall ticks drawn before the instruction itself began
 * @property {Kind[]} kinds
 * @property {number[]} kind
 * @property {(string | null)[] | null} operands in place of the kind's
 * @property {number[] | null} site
 * @property {number[] | null} flag
 * @property {number[] | null} address
 * @property {number[] | null} cause the slice whose end it waited for
 * @property {number[] | null} partner the other end of a flag
 */
/** @typedef {Awaited<ReturnType<typeof detailsOf>>} Details */

// How many flags and barriers to look behind for the work that held an instruction up.
const MAX_LINKS = 24;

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
  const [flag, address, cause, partner] = [page.flag, page.address, page.cause, page.partner].map(
    (column) => column?.[at] ?? -1,
  );
  const operands = page.operands?.[at] ?? kind.detail;
  return {
    slice,
    kind,
    operands,
    stack,
    row: page.row[at],
    stall: page.stall[at],
    flag,
    address,
    cause,
    partner,
  };
}

/** "AIV0 · MTE2" @param {State} state @param {number} slice */
export function placeOf(state, slice) {
  const { core, unit } = state.rows.lanes[state.laneOf(slice)];
  return `${state.outline.cores[core]} · ${state.outline.units[unit].name}`;
}

/** "line 7's load" @param {Slices} slices @param {Details} details */
function mention(slices, { slice, kind, stack }) {
  const moves = kind.path?.startsWith("GM_")
    ? "load"
    : kind.path?.endsWith("_GM")
      ? "store"
      : kind.path && "copy";
  const what = moves ?? slices.name(slice);
  return stack.length ? `line ${stack[0].line}'s ${what}` : `the ${what}`;
}

/**
 * Why a slice started when it did: a sentence around a mention of the slice to blame, and the arrows that show it.
 * @param {State} state @param {Slices} slices @param {Details} own
 * @returns {Promise<{before: string, blame?: {slice: number, text: string}, after?: string, arrows: [number, number][]} | null>}
 */
export async function whyItStarted(state, slices, own) {
  const { slice, partner } = own;
  const role = slices.role(slice);
  /** @type {[number, number][]} */
  const arrows = partner < 0 ? [] : [role === SET ? [slice, partner] : [partner, slice]];
  /** @param {Details} other */
  const blame = (other) => ({ slice: other.slice, text: mention(slices, other) });
  /** @param {Details} other */
  const where = (other) => ` on ${placeOf(state, other.slice)}`;

  if (own.row < 0) return null;
  if (!state.outline.hasCauses) {
    if (partner < 0) return null;
    const other = await detailsOf(state, partner);
    const before = role === WAIT ? `Waited ${formatTime(state, slices.duration(slice))} for ` : "Releases ";
    return { before, blame: blame(other), after: `${where(other)}.`, arrows };
  }
  if (own.cause < 0) return { before: "Started at once: nothing had to come before it.", arrows };

  // Follow flags and barriers back to the work behind them.
  let cause = await detailsOf(state, own.cause);
  let flag = null;
  for (let links = 0; links < MAX_LINKS && slices.role(cause.slice) !== WORK && cause.cause >= 0; links++) {
    if (slices.role(cause.slice) === SET && slices.track(cause.slice) !== slices.track(slice)) flag ??= cause;
    cause = await detailsOf(state, cause.cause);
  }
  const track = slices.track(slice);
  if (slices.track(cause.slice) === track && !flag) {
    return {
      before: "Started as soon as its pipe was free, after ",
      blame: blame(cause),
      after: ".",
      arrows,
    };
  }
  let previous = slice - 1;
  while (previous >= slices.tracks[track] && slices.role(previous) === WAIT && role !== WAIT) previous--;
  const free =
    previous >= slices.tracks[track]
      ? slices.end[previous]
      : (state.outline.launched ?? state.outline.extent[0]);
  const waited = slices.start[slice] + own.stall - free;
  const through = flag
    ? `, through the flag set${flag.stack.length ? ` on line ${flag.stack[0].line}` : " there"}`
    : "";
  return {
    before: waited > 0 ? `Waited ${formatTime(state, waited)} for ` : "Started right after ",
    blame: blame(cause),
    after: `${where(cause)}${through}.`,
    arrows: role === WAIT && partner >= 0 ? arrows : [...arrows, [cause.slice, slice]],
  };
}
