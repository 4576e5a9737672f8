// A plan's on-chip memories, each as a stacked bar against its capacity.
import { card, element, muted, sized, table } from "./dom.js";
import { count, percent } from "./format.js";

/** The number of classes "hue-N" in views.css. */
export const HUES = 6;

/**
 * A buffer has the same number in the bar and in the table.
 * @param {number} index
 * @param {string} shape
 */
const numbered = (index, shape) =>
  element("span", { class: `${shape} hue-${index % HUES}` }, String(index + 1));

/** @param {Memory["buffers"][number]} buffer */
const totalBytes = (buffer) => BigInt(buffer.count) * BigInt(buffer.bytes);

/** @param {Memory} memory */
function memoryFigure({ name, capacity, used, buffers }) {
  const excess = BigInt(used) - BigInt(capacity);
  const extent = Math.max(capacity, Number(used), 1);
  const usage = `${count(used)} of ${count(capacity)} bytes`;
  const verdict = excess > 0
    ? element("strong", { class: "overrun-label" }, `Overrun by ${count(excess)} bytes`)
    : muted(percent(Number(used) / extent));
  return element("figure", { class: "memory" },
    element("figcaption", { class: "axis" },
      element("span", {}, element("strong", {}, name), ` ${usage}`), verdict),
    element("div", { class: "memory-bar", role: "img", "aria-label": `${name}: ${usage}` },
      buffers.map((buffer, index) =>
        sized(numbered(index, "buffer"), { width: Number(totalBytes(buffer)) / extent })),
      excess > 0 &&
        sized(element("span", { class: "overrun" }), { width: Number(excess) / extent })),
    sized(element("div", { class: "capacity" }, "capacity"), { width: capacity / extent }),
    buffers.length > 0 && table([
      { title: "Buffer", style: "wrap",
        cell: (buffer, index) => [numbered(index, "swatch"), buffer.name] },
      { title: "Copies × bytes", style: "number",
        cell: (buffer) => `${count(buffer.count)} × ${count(buffer.bytes)}` },
      { title: "Total", style: "number", cell: (buffer) => count(totalBytes(buffer)) },
    ], buffers));
}

/** @param {Memory[]} memories */
export const memoryCard = (memories) =>
  memories.length > 0 && card("On-chip memory", muted("on the core that needs most"),
    element("div", { class: "memories" }, memories.map(memoryFigure)));
