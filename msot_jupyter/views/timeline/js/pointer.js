// The mouse, on the lanes, the ruler and the overview.
import { clamp } from "./format.js";
import { zoomToSelection } from "./keys.js";
import { addMarker } from "./markers.js";
import { sliceAt } from "./tooltip.js";

/** @import {State} from "./state.js" */
/** @import {Tooltip} from "./tooltip.js" */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{move: (point: Point) => void, drop?: () => void, click?: () => void}} Gesture */

const DRAG_THRESHOLD = 4;

/** @param {HTMLElement} element @param {MouseEvent} event */
function pointIn(element, event) {
  const { left, top } = element.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** Tells clicks from drags. @param {HTMLElement} element @param {(start: Point, event: PointerEvent) => Gesture} begin */
function onGesture(element, begin) {
  element.addEventListener("pointerdown", (down) => {
    if (down.button > 1) return;
    const start = pointIn(element, down);
    const gesture = begin(start, down);
    const ended = new AbortController();
    let hasMoved = false;
    element.setPointerCapture(down.pointerId);
    /** @param {PointerEvent} event */
    const move = (event) => {
      const point = pointIn(element, event);
      hasMoved ||= Math.hypot(point.x - start.x, point.y - start.y) > DRAG_THRESHOLD;
      if (hasMoved) gesture.move(point);
    };
    /** @param {PointerEvent} event */
    const finish = (event) => {
      ended.abort();
      if (hasMoved) gesture.drop?.();
      else if (event.type === "pointerup") gesture.click?.();
    };
    element.addEventListener("pointermove", move, ended);
    element.addEventListener("pointerup", finish, ended);
    element.addEventListener("pointercancel", finish, ended);
  });
}

/** @param {State} state @param {Point} start @returns {Gesture} */
function panning(state, start) {
  const [[from, to], { scrollTop }] = [state.window, state];
  return {
    move({ x, y }) {
      const shift = ((start.x - x) / state.width) * (to - from);
      state.show(from + shift, to + shift);
      state.scrollTo(scrollTop + start.y - y);
    },
  };
}

/** @param {State} state @param {Point} start @param {boolean} zooms @returns {Gesture} */
function boxing(state, start, zooms) {
  const [tick, top] = [state.tickAt(start.x), start.y + state.scrollTop];
  return {
    move({ x, y }) {
      if (y !== clamp(y, 0, state.height)) state.scrollTo(state.scrollTop + Math.sign(y) * 12);
      const [here, down] = [
        state.tickAt(clamp(x, 0, state.width)),
        clamp(y, 0, state.height) + state.scrollTop,
      ];
      state.drag = {
        from: Math.min(tick, here),
        to: Math.max(tick, here),
        top: Math.min(top, down),
        bottom: Math.max(top, down),
      };
      state.emit("drawing");
    },
    drop() {
      const { drag, rows } = state;
      state.drag = null;
      state.emit("drawing");
      if (!drag || drag.from === drag.to) return;
      if (zooms) return state.zoomTo(drag.from, drag.to);
      const crossed = rows.within(drag.top, drag.bottom);
      // A drag along a core's own row takes all of its lanes.
      const whole = crossed.length === 1 && crossed[0].type === "group" && rows.cores.get(crossed[0].index);
      const lanes = whole ? whole.filter((lane) => rows.boxes[lane]) : rows.lanesOf(crossed);
      state.select(-1, { ...state.interval(drag.from, drag.to), lanes });
    },
    click: () => state.select(sliceAt(state, start.x, start.y)),
  };
}

/** @param {HTMLElement} canvas @param {State} state @param {Tooltip} tooltip */
export function listenToLanes(canvas, state, tooltip) {
  onGesture(canvas, (start, event) => {
    tooltip.hide();
    const pans = event.ctrlKey || event.metaKey || event.button === 1 || event.pointerType === "touch";
    const box = boxing(state, start, event.altKey);
    return pans ? { ...panning(state, start), click: box.click } : box;
  });
  canvas.addEventListener("dblclick", () => zoomToSelection(state));
  canvas.addEventListener("pointermove", (event) => {
    const { x, y } = pointIn(canvas, event);
    state.pointerX = x;
    if (!event.buttons) tooltip.show(x, y);
  });
  canvas.addEventListener("pointerleave", () => {
    state.pointerX = null;
    tooltip.hide();
  });
}

/** @param {HTMLElement} canvas @param {State} state */
export function listenToRuler(canvas, state) {
  onGesture(canvas, (start) => {
    const { move } = panning(state, start);
    return { move: ({ x }) => move({ x, y: start.y }), click: () => addMarker(state, state.tickAt(start.x)) };
  });
}

/** Dragging the frame moves the window; dragging elsewhere draws a new one. @param {HTMLElement} canvas @param {State} state */
export function listenToOverview(canvas, state) {
  onGesture(canvas, (start) => {
    const [[low, high], [from, to]] = [state.span, state.window];
    /** @param {number} x */
    const tickAt = (x) => low + clamp(x / state.width, 0, 1) * (high - low);
    const pressed = tickAt(start.x);
    const holdsFrame =
      to - from < 0.999 * (high - low) && tickAt(start.x + 4) >= from && tickAt(start.x - 4) <= to;
    return {
      move({ x }) {
        if (holdsFrame) state.show(from + tickAt(x) - pressed, to + tickAt(x) - pressed);
        else state.show(Math.min(pressed, tickAt(x)), Math.max(pressed, tickAt(x)));
      },
      click: () => state.show(pressed - (to - from) / 2, pressed + (to - from) / 2),
    };
  });
}

/** A plain wheel is the notebook's until the timeline has the focus, and again once the lanes end. @param {HTMLElement} area @param {HTMLElement} root @param {State} state */
export function listenToWheel(area, root, state) {
  /** @param {WheelEvent} event */
  const turn = (event) => {
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    const [across, down] = (
      event.shiftKey ? [event.deltaX + event.deltaY, 0] : [event.deltaX, event.deltaY]
    ).map((delta) => delta * pixels);
    const { scrollTop } = state;
    if (event.ctrlKey || event.metaKey) state.zoom(Math.exp(-clamp(down * 0.01, -0.4, 0.4)), false);
    else if (!root.matches(":focus-within")) return;
    else if (Math.abs(across) > Math.abs(down)) state.pan(across);
    else {
      state.scrollTo(scrollTop + down);
      if (state.scrollTop === scrollTop) return;
    }
    event.preventDefault();
  };
  area.addEventListener("wheel", turn, { passive: false });
}
