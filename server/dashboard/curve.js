// Utilisation against a size, as a line.
import { element, muted, setText } from "./dom.js";
import { count, percent } from "./format.js";

/** @typedef {{size: Integer, utilisation?: number, note?: string, isFlawed?: boolean}} Point */

/** The picture is this many units wide and high, and is stretched to fit. */
const EXTENT = 1000;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return node;
}

/** @param {Point} point */
const describe = ({ size, utilisation, note }) => `${count(size)}: ` +
  [utilisation !== undefined && percent(utilisation), note].filter(Boolean).join(", ");

/**
 * The line breaks at a point without a utilisation.
 * @param {string} title
 * @param {Point[]} points by rising size
 * @param {(size: Integer) => number} place how far to the right a size is, from 0 to 1
 */
export function curve(title, points, place) {
  const at = (/** @type {Point} */ { size, utilisation = 0 }) =>
    `${Math.round(EXTENT * place(size))} ${Math.round(EXTENT * (1 - utilisation))}`;
  const known = points.filter((point) => point.utilisation !== undefined);
  // With round ends, a stroke of no length is a dot.
  const dots = (/** @type {Point[]} */ some) => some.map((point) => `M${at(point)}h0`).join("");
  const strokes = points.map((point, index) => point.utilisation === undefined ? ""
    : (points[index - 1]?.utilisation === undefined ? dots([point]) : `L${at(point)}`));
  // Of a long sweep, most points fall on a spot that is drawn already.
  const line = [...new Set(strokes)].join("");
  const marker = shape("path", { class: "marker" });
  const picture = shape("svg", { viewBox: `0 0 ${EXTENT} ${EXTENT}`, preserveAspectRatio: "none" });
  picture.append(shape("path", { class: "grid", d: `M0 ${EXTENT / 2}H${EXTENT}` }), marker,
    shape("path", { class: "line", d: line }),
    shape("path", { class: "flaws", d: dots(known.filter((point) => point.isFlawed)) }));

  const lowest = known.reduce((least, point) =>
    (Number(point.utilisation) < Number(least.utilisation) ? point : least), known[0]);
  const resting = lowest ? `lowest at ${describe(lowest)}` : "";
  const readout = muted(resting);
  const plot = element("div",
    { class: "plot", role: "img", "aria-label": `${title}, ${resting}` }, picture);
  plot.onpointermove = plot.onpointerdown = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    const distance = (/** @type {Point} */ { size }) =>
      Math.abs(left + width * place(size) - clientX);
    const nearest = points.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    marker.setAttribute("d", `M${EXTENT * place(nearest.size)} 0V${EXTENT}`);
    setText(readout, describe(nearest));
  };
  return { plot, readout };
}

/** @param {Integer[]} sizes evenly spaced along a picture */
export const ticks = (sizes) =>
  element("div", { class: "ticks" }, sizes.map((size) => muted(count(size))));
