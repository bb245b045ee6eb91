import { el, iconButton } from "./dom.js";
import { formatNumber } from "./format.js";

/** @import {State} from "./state.js" */

/** Finds slices by name. They are numbered lane by lane, in order of time. */
export class Search {
  #at = -1;
  #input = el("input", {
    type: "search",
    placeholder: "Instruction name",
    "aria-label": "Instruction name",
    input: () => this.#find(),
    keydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      event.stopPropagation();
      this.#step(event.shiftKey ? -1 : 1);
    },
  });
  #matchCase = this.#option("Aa", "Match case");
  #wholeName = this.#option("“ ”", "Whole name");
  #count = el("span", { class: "tl-count", role: "status" });

  element = el(
    "div",
    { class: "tl-line tl-search" },
    this.#input,
    this.#matchCase,
    this.#wholeName,
    iconButton("up", "Previous match", () => this.#step(-1)),
    iconButton("down", "Next match", () => this.#step(1)),
    this.#count,
  );

  /** @param {State} state */
  constructor(state) {
    this.state = state;
    this.element.hidden = true;
    state.on(["loaded", "hidden"], () => this.#input.value && this.#find());
  }

  /** @param {boolean} isOpen */
  show(isOpen) {
    this.element.hidden = !isOpen;
    if (isOpen) return this.#input.focus({ preventScroll: true });
    this.#input.value = "";
    this.#find();
  }

  /** @param {string} text @param {string} title */
  #option(text, title) {
    const click = () => {
      button.ariaPressed = String(button.ariaPressed !== "true");
      this.#find();
    };
    const button = el("button", { title, "aria-label": title, "aria-pressed": "false", click }, text);
    return button;
  }

  #find() {
    /** @param {string} text */
    const fold = (text) => (this.#matchCase.ariaPressed === "true" ? text : text.toLowerCase());
    const [wanted, whole] = [fold(this.#input.value.trim()), this.#wholeName.ariaPressed === "true"];
    const passes = (/** @type {string} */ name) =>
      whole ? fold(name) === wanted : fold(name).includes(wanted);
    const found = wanted && this.state.slices ? this.state.shown(this.state.slices.named(passes)) : null;
    [this.state.matches, this.#at] = [found, -1];
    this.#count.textContent = found
      ? `${formatNumber(found.length)} ${found.length === 1 ? "match" : "matches"}`
      : "";
    this.state.emit("matches");
  }

  /** @param {1 | -1} step */
  #step(step) {
    const { matches } = this.state;
    if (!matches?.length) return;
    this.#at =
      this.#at < 0 && step < 0 ? matches.length - 1 : (this.#at + step + matches.length) % matches.length;
    this.#count.textContent = `${formatNumber(this.#at + 1)} of ${formatNumber(matches.length)}`;
    this.state.select(-1);
    this.state.jumpTo(matches[this.#at]);
  }
}
