// Text reaches the page only as text nodes and attribute values, so a label can never become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * An element. A function among the attributes listens to the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | ((event: any) => unknown)>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} Parent
 * @param {Parent} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  // Focus that vanished with a child would go to the notebook, and so would the next key.
  const hadFocus = element !== document.activeElement && element.contains(document.activeElement);
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  if (hadFocus) focusTimeline(element);
  return element;
}

/** @param {HTMLElement} inside */
export function focusTimeline(inside) {
  /** @type {HTMLElement | null} */ (inside.closest(".msot-timeline"))?.focus({ preventScroll: true });
}

const ICONS = {
  flag: "M4 14V2.5h8L10 5.5l2 3H4",
  filter: "M2.5 3h11L9.5 8v5l-3-1.5V8z",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9M10.5 10.5L14 14",
  flow: "M2 4h2c4 0 2 8 6 8h4M11.5 9.5L14 12l-2.5 2.5",
  reset: "M3 8a5 5 0 101.6-3.7L3 6M3 2.5V6h3.5",
  minus: "M3.5 8h9",
  plus: "M3.5 8h9M8 3.5v9",
  path: "M1.5 4h4v4h5v4h4",
  help: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13M6.2 6.3C6.2 4 9.8 4 9.8 6.3 9.8 7.7 8 7.5 8 9.2M8 11.3v.2",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  left: "M10 4L6 8l4 4",
  right: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  unfold: "M5 6l3-3 3 3M5 10l3 3 3-3",
  fold: "M5 3l3 3 3-3M5 13l3-3 3 3",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** @param {keyof typeof ICONS} name @param {string} title @param {() => unknown} click */
export function iconButton(name, title, click) {
  return el("button", { title, "aria-label": title, click }, icon(name));
}

/** @param {string} text @param {() => unknown} click */
export function linkButton(text, click) {
  return el("button", { class: "tl-link", click }, text);
}

/** @param {string} color */
export function swatch(color) {
  return el("i", { class: "tl-swatch", style: `background:${color}` });
}

/** @param {boolean} checked @param {(checked: boolean) => void} change @param {Child[]} label */
export function checkbox(checked, change, ...label) {
  const box = el("input", { type: "checkbox", checked, change: (event) => change(event.target.checked) });
  return el("label", { class: "tl-check" }, box, ...label);
}
