// A sweep: one lane for each outcome, with its segments placed along the dim.
import { curlCopier } from "./curl.js";
import {
  card, element, facts, muted, notice, problemNotice, scroller, sized, table,
} from "./dom.js";
import { flawsOf, flawTags, incompleteAuditNotice } from "./findings.js";
import { count, countOf, plain } from "./format.js";
import { asList, asObject, isObject } from "./json.js";
import { planLink } from "./links.js";
import { HUES } from "./plan_memory.js";

const MOST_LISTED_SEGMENTS = 500;
const AXIS_PARTS = 4;

/** @param {Segment} segment */
const rangeOf = ({ from, to }) => (from === to ? count(from) : `${count(from)}–${count(to)}`);

/** @param {Segment} segment */
function outcomeOf({ refuse, strategy, tiling_key: key }) {
  if (refuse) {
    return `refused: ${refuse}`;
  }
  return strategy ? `${strategy}, key ${key}` : "answered";
}

/** @param {Segment} segment */
function coresOf({ min_block_dim: least, max_block_dim: most }) {
  return least === most ? plain(least) : `${least}–${most}`;
}

/**
 * The request for one point of the sweep.
 * @param {JsonObject} request
 * @param {Integer} size
 */
function requestAt(request, size) {
  const resolve = (/** @type {Json | undefined} */ tensors) => tensors && asList(tensors).map(
    (tensor) => (isObject(tensor)
      ? { ...tensor, shape: asList(tensor.shape).map((dim) => (dim === -1 ? size : dim)) }
      : tensor));
  const { inputs, outputs } = request;
  return { ...request, sweep: undefined, inputs: resolve(inputs), outputs: resolve(outputs) };
}

/**
 * @param {Segment[]} segments
 * @param {number} step
 */
function lanes(segments, step) {
  const first = Number(segments[0].from);
  const last = Number(segments[segments.length - 1].to);
  const extent = last - first + step;
  /** @type {Map<string, HTMLElement>} */
  const tracks = new Map();
  const chart = element("div", { class: "lanes" });
  for (const segment of segments) {
    const { from, to, refuse } = segment;
    const flaws = flawsOf(segment);
    const key = [outcomeOf(segment), ...flaws].join();
    let track = tracks.get(key);
    if (track === undefined) {
      const look = (refuse && "refused") || (flaws[0] && "flawed") || `hue-${tracks.size % HUES}`;
      track = element("div", { class: `track ${look}` });
      tracks.set(key, track);
      chart.append(element("div", {}, `${outcomeOf(segment)} `, flawTags(flaws)), track);
    }
    track.append(sized(element("span", { title: rangeOf(segment) }), {
      left: (Number(from) - first) / extent,
      width: (Number(to) - Number(from) + step) / extent,
    }));
  }
  const parts = extent > step * AXIS_PARTS ? AXIS_PARTS : 1;
  const ticks = Array.from({ length: parts + 1 }, (_, tick) =>
    muted(count(Math.round(first + ((last - first) * tick) / parts))));
  chart.append(element("div"), element("div", { class: "ticks" }, ticks));
  return chart;
}

/**
 * @param {Segment[]} segments
 * @param {JsonObject} request
 */
const segmentTable = (segments, request) => scroller(table([
  { title: "Sizes", cell: (segment) => element("a",
    { href: planLink(requestAt(request, segment.from)), title: "The plan of its first size" },
    rangeOf(segment)) },
  { title: "Outcome", style: "wrap", cell: outcomeOf },
  { title: "Cores", style: "number", cell: coresOf },
  { title: "Findings", style: "wrap", cell: (segment) => flawTags(flawsOf(segment)) },
], segments));

/**
 * @param {Problem} problem
 * @param {Segment} segment the first
 */
const firstRefusal = (problem, { from }) =>
  problemNotice({ ...problem, title: `Size ${count(from)} is refused: ${problem.title}` });

/**
 * @param {Sweep} sweep
 * @param {JsonObject} request
 * @param {Catalog} catalog
 */
export function sweepCard(sweep, request, { ops }) {
  const { segments, truncated, points, tiling_keys: keys, findings } = sweep;
  const isIncomplete = segments.some((segment) => segment.audit_complete === false);
  const isAudited = keys.length > 0 && !isIncomplete && !truncated;
  const curl = curlCopier("v1/sweep", request);
  const flaws = Object.entries(findings)
    .map(([id, total]) => `${id} at ${countOf(total, "point")}`);
  return card("Sweep", curl.controls, curl.line,
    facts([
      ["Points", count(points)],
      ["Segments", `${truncated ? "over " : ""}${count(segments.length)}`],
      ["Tiling keys to compile", plain(keys)],
      ["Keys of repairs, to compile too", plain(sweep.repair_keys ?? [])],
      ["Findings", plain(flaws) || (isAudited && "none")],
    ]),
    sweep.first_problem && firstRefusal(sweep.first_problem, segments[0]),
    isIncomplete && incompleteAuditNotice(ops.find(({ name }) => name === sweep.op)),
    truncated && notice("warning", "The picture ends early; the totals cover every point."),
    lanes(segments, Number(asObject(request.sweep).step ?? 1)),
    segmentTable(segments.slice(0, MOST_LISTED_SEGMENTS), request),
    segments.length > MOST_LISTED_SEGMENTS &&
      muted(`The table has the first ${MOST_LISTED_SEGMENTS} segments.`));
}
