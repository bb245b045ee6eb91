// The entry for a page with no kernel: traits and parts come from the page itself.
import { Parts } from "./parts.js";
import { mountTimeline } from "./timeline.js";

/** @param {HTMLElement} host */
export function mountOffline(host) {
  const script = /** @type {HTMLElement} */ (host.querySelector("script[type='application/json']"));
  const { traits, packed } = JSON.parse(script.textContent);
  script.remove();
  const changes = new EventTarget();
  /** @type {import("./contract.js").Model} */
  const model = {
    get: (name) => traits[name],
    set(name, value) {
      traits[name] = value;
      changes.dispatchEvent(new Event(`change:${name}`));
    },
    on: (name, listener) => changes.addEventListener(name, listener),
    save_changes() {},
  };
  /** @param {string} name */
  async function unpack(name) {
    const { body } = await fetch(`data:;base64,${packed[name].data}`);
    const data = await new Response(body?.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
    return { type: packed[name].type, data };
  }
  mountTimeline(host, model, new Parts(unpack));
}
