import { channels } from "./pen.js";

/** @import {Pen} from "./pen.js" */

// Any work at all is this visible; constant work is solid.
const LEAST_WORK_ALPHA = 0.3;
const NO_WORK_ALPHA = 0.12;
/** The share to give a pixel in which a lane only waits or signals. */
export const TOUCHED = 1e-30;

const shadingCanvas = document.createElement("canvas");

/** Rows of pixels, each shaded by the share of its time spent working. They are drawn as one image. */
export class Shading {
  /** @type {{shares: Float32Array, color: string, y: number, height: number}[]} */
  #rows = [];

  /** @param {Float32Array} shares spread over the whole width @param {string} color @param {number} y @param {number} height */
  add(shares, color, y, height) {
    this.#rows.push({ shares, color, y, height });
  }

  /** Shares that were worked out for equal bins between two ticks. @param {Pen} pen @param {ArrayLike<number>} bins 0 to 255 @param {number[]} ticks */
  static resample(pen, bins, [from, to]) {
    const shares = new Float32Array(pen.width);
    for (let x = 0; x < shares.length; x++) {
      const tick = pen.from + (x + 0.5) / pen.scale;
      shares[x] = (bins[Math.floor(((tick - from) / (to - from)) * bins.length)] ?? 0) / 255;
    }
    return shares;
  }

  /** @param {Pen} pen */
  draw(pen) {
    if (!this.#rows.length) return;
    const image = new ImageData(pen.width, this.#rows.length);
    const pixels = new Uint32Array(image.data.buffer);
    this.#rows.forEach(({ shares, color }, row) => {
      const [red, green, blue] = channels(color);
      const opaque = red | (green << 8) | (blue << 16);
      for (let x = 0, at = row * pen.width; x < shares.length; x++, at++) {
        const share = shares[x];
        if (share === 0) continue;
        const alpha =
          share < 1e-15 ? NO_WORK_ALPHA : LEAST_WORK_ALPHA + (1 - LEAST_WORK_ALPHA) * Math.min(share, 1);
        pixels[at] = opaque | ((alpha * 255) << 24);
      }
    });
    [shadingCanvas.width, shadingCanvas.height] = [image.width, image.height];
    shadingCanvas.getContext("2d")?.putImageData(image, 0, 0);
    pen.context.globalAlpha = 1;
    this.#rows.forEach(({ shares, y, height }, row) => {
      const top = pen.snap(y);
      pen.context.drawImage(
        shadingCanvas,
        0,
        row,
        shares.length,
        1,
        0,
        top,
        pen.width,
        pen.snap(y + height) - top,
      );
    });
  }
}
