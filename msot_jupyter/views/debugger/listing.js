// Source lines with the current one marked. The HTML stays as it is, so that the scroll position does too.

/**
 * @typedef {object} ListingModel
 * @property {(name: string) => any} get
 * @property {(message: object) => void} send
 * @property {(event: string, callback: () => void) => void} on
 */

/** @param {{model: ListingModel, el: HTMLElement}} context */
function render({ model, el }) {
  el.innerHTML = model.get("html");
  const box = el.children[0];
  const rows = [...el.querySelectorAll("tr")].filter((row) => row.dataset.line);
  const markStack = () => {
    for (const row of rows) {
      const depth = model.get("stack").indexOf(row.getAttribute("data-line"));
      row.classList.toggle("msot-current", depth === 0);
      row.classList.toggle("msot-caller", depth > 0);
      const top = row.offsetTop - box.scrollTop;
      const isHidden = top < 0 || top + row.offsetHeight > box.clientHeight;
      if (depth === 0 && isHidden) box.scrollTop = row.offsetTop - box.clientHeight / 2;
    }
  };
  const markBreakpoints = () => {
    for (const row of rows) {
      const isSet = model.get("breakpoints").includes(row.getAttribute("data-line"));
      row.querySelector("button")?.setAttribute("aria-pressed", String(isSet));
    }
  };
  el.addEventListener("click", (event) => {
    const row = /** @type {Element} */ (event.target).closest("button")?.closest("[data-line]");
    if (row) model.send({ line: row.getAttribute("data-line") });
  });
  model.on("change:stack", markStack);
  model.on("change:breakpoints", markBreakpoints);
  markBreakpoints();

  // Until it is laid out, there is nothing to scroll.
  const observer = new IntersectionObserver(markStack);
  observer.observe(el);
  return () => observer.disconnect();
}

export default { render };
