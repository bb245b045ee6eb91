/** A canvas ready for one frame, in CSS pixels, with time running across it. */
export class Pen {
  /** @param {HTMLCanvasElement} canvas @param {number[]} ticks at its left and right edges */
  constructor(canvas, [from, to]) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const ratio = devicePixelRatio;
    if (canvas.width !== Math.round(width * ratio)) canvas.width = Math.round(width * ratio);
    if (canvas.height !== Math.round(height * ratio)) canvas.height = Math.round(height * ratio);
    // The style sheet passes the theme through these properties.
    const style = getComputedStyle(canvas);
    this.text = style.color;
    this.background = style.backgroundColor;
    this.accent = style.outlineColor;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    this.context.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.context.font = `11px ${style.fontFamily}`;
    this.context.textBaseline = "middle";
    this.context.imageSmoothingEnabled = false;
    this.width = width;
    this.height = height;
    this.ratio = ratio;
    this.from = from;
    this.to = to;
    this.scale = width / (to - from);
    this.rect(0, 0, width + 1, height + 1, this.background);
  }

  /** Far-off ticks are drawn just outside, since a canvas is inexact with huge numbers. @param {number} tick */
  x(tick) {
    return Math.max(-1e5, Math.min(1e5, (tick - this.from) * this.scale));
  }

  /** To the screen's own pixels. @param {number} value */
  snap(value) {
    return Math.round(value * this.ratio) / this.ratio;
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height @param {string | CanvasPattern} color */
  rect(x, y, width, height, color, alpha = 1) {
    const [left, top] = [this.snap(x), this.snap(y)];
    this.context.globalAlpha = alpha;
    this.context.fillStyle = color;
    this.context.fillRect(left, top, this.snap(x + width) - left, this.snap(y + height) - top);
  }

  /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align */
  write(text, x, y, color = this.text, alpha = 1, align = "left") {
    this.context.globalAlpha = alpha;
    this.context.fillStyle = color;
    this.context.textAlign = align;
    this.context.fillText(text, x, y);
  }

  /** Text on a plate, kept inside the canvas. @param {string} text @param {number} middle @param {number} y @param {string} plate @param {string} ink */
  tag(text, middle, y, plate, ink) {
    const width = this.context.measureText(text).width + 10;
    const left = Math.max(0, Math.min(this.width - width, middle - width / 2));
    this.rect(left, y - 8, width, 15, plate);
    this.write(text, left + 5, y, ink);
  }

  /** @param {Path2D} path @param {string} color @param {number[]} dashes */
  stroke(path, color, width = 1, alpha = 1, dashes = []) {
    Object.assign(this.context, { strokeStyle: color, lineWidth: width, globalAlpha: alpha });
    this.context.setLineDash(dashes);
    this.context.stroke(path);
  }

  /** @param {Path2D} path @param {string} color */
  fill(path, color, alpha = 1) {
    Object.assign(this.context, { fillStyle: color, globalAlpha: alpha });
    this.context.fill(path);
  }

  /** @param {number} tick @param {string} color */
  dashedLine(tick, color) {
    const path = new Path2D(`M${this.snap(this.x(tick)) + 0.5} 0v${this.height}`);
    this.stroke(path, color, 1, 1, [4, 3]);
  }
}

/** @param {string} color as #rrggbb */
export function channels(color) {
  return [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
}

/** Black or white, whichever reads better on a colour. @param {string} color */
export function inkOn(color) {
  const [red, green, blue] = channels(color);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 145 ? "#111" : "#fff";
}
