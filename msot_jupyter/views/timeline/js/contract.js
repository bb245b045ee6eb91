// What Python and the browser agree on. Types only.

/**
 * @typedef {object} Outline
 * @property {number} ticksPerUs
 * @property {number | null} mhz
 * @property {[number, number]} extent of the run
 * @property {number | null} launched when the launch cost has been paid
 * @property {string[]} cores
 * @property {{name: string, color: string}[]} units
 * @property {[core: number, unit: number, firstTrack: number, stopTrack: number][]} lanes
 * @property {number[]} tracks
 * @property {string} counterGroup
 * @property {{name: string, unit: string, color: string}[]} counters
 * @property {{unit: number, busy: string}[]} overview bytes in hex, from idle to busy, over the extent
 * @property {boolean} hasCauses
 * @property {boolean} hasStalls whether waits are drawn from before their own start, by the part "stall"
 * @property {number} page slices in each part of details
 */
/** @typedef {{start_us: number, end_us: number}} Interval */
/** @typedef {Interval & {name: string, color?: string}} Marker */
/**
 * @typedef {object} Traits what Python sees too
 * @property {Outline} outline
 * @property {[number, number]} span
 * @property {[number, number]} window
 * @property {string} axis
 * @property {"cycles" | "us"} time_unit
 * @property {number} slice the selected one, or -1
 * @property {Interval & {lanes: number[]} | null} area
 * @property {string} picked the part that lists the slices selected from Python
 * @property {string} highlighted the part that lists the slices that stay bright
 * @property {Marker[]} markers
 * @property {number | null} cursor
 * @property {boolean} critical_path
 * @property {{lanes: number[], flags: boolean}} hidden by the filter; only the browser sets it
 */
/**
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {(name: string, listener: () => void) => void} on
 * @property {() => void} save_changes
 */

export {};
