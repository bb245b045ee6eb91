/** @import {State} from "./state.js" */

/** @type {Intl.NumberFormat[]} */
const NUMBER_FORMATS = [];

/** @param {number} value @param {number} decimals at most */
export function formatNumber(value, decimals = 0) {
  NUMBER_FORMATS[decimals] ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
  return NUMBER_FORMATS[decimals].format(value + 0 || 0);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Three digits or more. @param {number} value */
export function formatFigure(value) {
  return formatNumber(value, Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 3);
}

/** Ticks as a bare number in the chosen unit. @param {State} state @param {number} ticks */
export function formatTicks(state, ticks, cycleDecimals = 0) {
  return formatNumber(ticks * state.unitsPerTick, state.inCycles ? cycleDecimals : 4);
}

/** @param {State} state @param {number} ticks */
export function formatTime(state, ticks) {
  const number = formatTicks(state, ticks);
  return `${number} ${state.inCycles && number === "1" ? "cycle" : state.unitName}`;
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
