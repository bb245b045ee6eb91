// The entry for a page with no kernel: traits and parts come from the page itself.
import { Parts, inflate } from "./parts.js";
import { mountTimeline } from "./timeline.js";

/** @param {HTMLElement} host */
export function mountOffline(host) {
  const script = /** @type {HTMLElement} */ (host.querySelector("script[type='application/json']"));
  const { traits, packed } = JSON.parse(script.textContent);
  script.remove();
  host.querySelector(".msot-picture")?.remove();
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
    const decoded = await fetch(`data:;base64,${packed[name].data}`);
    return { type: packed[name].type, data: await inflate(await decoded.blob()) };
  }
  mountTimeline(host, model, new Parts(unpack));
}
