/** @typedef {Uint8Array | Uint16Array | Uint32Array | Float64Array} Column */
/** @typedef {{type: string, data: ArrayBuffer}} Part */

/** @type {Record<string, new (data: ArrayBuffer) => Column>} */
const ARRAY_TYPES = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float64: Float64Array };

/** @param {Blob} deflated */
export function inflate(deflated) {
  return new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

/** @param {ArrayBuffer} deflated */
async function addUpSteps(deflated) {
  const column = new Uint32Array(await inflate(new Blob([deflated])));
  for (let at = 1; at < column.length; at++) column[at] += column[at - 1];
  return column;
}

/** At once, except for steps, which only long columns have. @param {Part} part */
function decodePart({ type, data }) {
  if (type === "steps") return addUpSteps(data);
  return type === "json" ? JSON.parse(new TextDecoder().decode(data)) : new ARRAY_TYPES[type](data);
}

/** The named pieces of a trace's data. Each is fetched once, when it is first needed. */
export class Parts {
  /** @type {Map<string, Promise<any>>} */
  #asked = new Map();
  /** @type {Map<string, any>} */
  #arrived = new Map();

  /** @param {(name: string) => Promise<Part>} fetchPart @param {Record<string, Part>} inline */
  constructor(fetchPart, inline = {}) {
    this.fetchPart = fetchPart;
    for (const [name, part] of Object.entries(inline)) this.#arrived.set(name, decodePart(part));
  }

  /** The part if it is here, without asking for it. @param {string} name */
  peek(name) {
    return this.#arrived.get(name);
  }

  /** @param {string} name @returns {Promise<any>} */
  async get(name) {
    if (this.#arrived.has(name)) return this.#arrived.get(name);
    if (!this.#asked.has(name)) this.#asked.set(name, this.fetchPart(name).then(decodePart));
    this.#arrived.set(name, await this.#asked.get(name));
    return this.#arrived.get(name);
  }

  /** @param {string} name */
  forget(name) {
    this.#asked.delete(name);
    this.#arrived.delete(name);
  }
}
