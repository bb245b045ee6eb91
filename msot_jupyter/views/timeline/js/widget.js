// The entry for anywidget: parts come from the kernel.
import { initialize, markWhenDisconnected } from "../../connection.js";
import { Parts } from "./parts.js";
import { mountTimeline } from "./timeline.js";

/** @import {Part} from "./parts.js" */

/** @param {DataView} view */
function bytesOf(view) {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** @param {any} model */
function partsFromKernel(model) {
  /** @type {Map<string, {resolve: (part: Part) => void, reject: (error: Error) => void, bytes?: Uint8Array<ArrayBuffer>}>} */
  const waiting = new Map();
  model.on("msg:custom", (/** @type {any} */ message, /** @type {DataView[]} */ [chunk]) => {
    const request = waiting.get(message.id);
    if (!request) return; // another browser tab asked
    if (message.error) return request.reject(new Error(message.error));
    request.bytes ??= new Uint8Array(message.total);
    if (chunk) request.bytes.set(bytesOf(chunk), message.offset);
    if (message.offset + (chunk?.byteLength ?? 0) < message.total) return;
    waiting.delete(message.id);
    request.resolve({ type: message.type, data: request.bytes.buffer });
  });
  /** @param {string} part @returns {Promise<Part>} */
  const ask = (part) =>
    new Promise((resolve, reject) => {
      const id = Math.random().toString(36);
      waiting.set(id, { resolve, reject });
      model.send({ id, part });
    });
  const inline = Object.entries(model.get("parts")).map(([name, { type, data }]) => [
    name,
    { type, data: bytesOf(data).slice().buffer }, // a copy, since typed arrays must be aligned
  ]);
  return new Parts(ask, Object.fromEntries(inline));
}

export { mountOffline } from "./offline.js";

export default {
  initialize,
  /** @param {{model: any, el: HTMLElement}} context */
  render({ model, el }) {
    markWhenDisconnected(model, el);
    return mountTimeline(el, model, partsFromKernel(model));
  },
};
