// A sweep: one lane for each outcome, with its segments placed along the dim.
import { post } from "./api.js";
import { curlCopier } from "./curl.js";
import { curve, ticks } from "./curve.js";
import { card, element, facts, muted, notice, problemNotice, sized } from "./dom.js";
import { flawsOf, flawTags, incompleteAuditNotice } from "./findings.js";
import { count, countOf, plain } from "./format.js";
import { asObject, isObject, stringify } from "./json.js";
import { planLink } from "./links.js";
import { longTable } from "./long_table.js";
import { HUES } from "./plan_memory.js";

/** The daemon gives a curve for no more. */
const MOST_CURVE_POINTS = 65536;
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
 * Asks for the curve too, where there can be one.
 * @param {string} text the request as it was typed
 * @param {JsonObject} request
 * @param {AbortSignal} signal
 * @returns {Promise<Sweep>}
 */
export function sweep(text, request, signal) {
  const range = asObject(request.sweep);
  const steps = (Number(range.to) - Number(range.from)) / Number(range.step ?? 1);
  const fits = steps < MOST_CURVE_POINTS;
  return post("v1/sweep",
    fits ? stringify({ ...request, sweep: { curve: true, ...range } }) : text, signal);
}

/**
 * Inputs or outputs at one point of the sweep, be they by position or by name, tensors or lists.
 * @param {Json | undefined} tensors
 * @param {Integer} size
 * @returns {Json | undefined}
 */
function resolved(tensors, size) {
  if (Array.isArray(tensors)) {
    return tensors.map((each) => resolved(each, size) ?? null);
  }
  if (!isObject(tensors)) {
    return tensors;
  }
  return Array.isArray(tensors.shape)
    ? { ...tensors, shape: tensors.shape.map((dim) => (dim === -1 ? size : dim)) }
    : Object.fromEntries(Object.entries(tensors).map(([key, each]) => [key, resolved(each, size)]));
}

/** @type {(request: JsonObject, segment: Segment) => string} to the plan of its first size */
const segmentLink = (request, { from }) => planLink({
  ...request, sweep: undefined,
  inputs: resolved(request.inputs, from), outputs: resolved(request.outputs, from),
});

/**
 * Points of the curve, with a gap for each segment that is refused.
 * @param {Sweep} answer
 * @returns {import("./curve.js").Point[]}
 */
const curvePoints = ({ curve: answered = [], segments }) => [
  ...answered.map(([size, cores, utilisation]) =>
    ({ size, utilisation, note: countOf(cores, "busy core") })),
  ...segments.flatMap(({ from, refuse }) => (refuse ? { size: from, note: refuse } : [])),
].sort((a, b) => Number(a.size) - Number(b.size));

/**
 * @param {Sweep} answer
 * @param {JsonObject} request
 */
function lanes(answer, request) {
  const { segments } = answer;
  const step = Number(asObject(request.sweep).step ?? 1);
  const first = Number(segments[0].from);
  const last = first + step * (answer.points - 1);
  const extent = last - first + step;
  const place = (/** @type {Integer} */ size) => (Number(size) - first) / extent;
  /** @type {Map<string, HTMLElement>} */
  const tracks = new Map();
  const chart = element("div", { class: "lanes" });
  if (answer.curve?.length && answer.tiling_keys.length > 0) {
    const { plot, readout } =
      curve("Utilisation", curvePoints(answer), (size) => place(size) + step / extent / 2);
    chart.append(element("div", { class: "curve-label" }, "Utilisation, 0 to 100%", readout), plot);
  }
  for (const segment of segments) {
    const { from, to, refuse } = segment;
    const flaws = flawsOf(segment);
    const key = [outcomeOf(segment), ...flaws].join();
    const href = segmentLink(request, segment);
    let track = tracks.get(key);
    if (track === undefined) {
      const look = (refuse && "refused") || (flaws[0] && "flawed") || `hue-${tracks.size % HUES}`;
      track = element("div", { class: `track ${look}` });
      tracks.set(key, track);
      chart.append(element("div", {},
        element("a", { href, title: "Its first size" }, outcomeOf(segment)), " ", flawTags(flaws)),
      track);
    }
    // Thousands of bars would trap the Tab key. The lane's name and the table are there for that.
    track.append(sized(element("a", { href, title: rangeOf(segment), tabindex: -1 }),
      { left: place(from), width: (Number(to) - Number(from) + step) / extent }));
  }
  const parts = extent > step * AXIS_PARTS ? AXIS_PARTS : 1;
  chart.append(element("div"), ticks(Array.from({ length: parts + 1 }, (_, tick) =>
    Math.round(first + ((last - first) * tick) / parts))));
  return chart;
}

/** @param {Segment} segment */
const concernOf = (segment) => Number(Boolean(segment.findings?.length)) + flawsOf(segment).length;

/**
 * @param {Segment[]} segments
 * @param {JsonObject} request
 */
const segmentTable = (segments, request) => longTable("segments", [
  { title: "Sizes", rank: (segment) => segment.from, cell: (segment) => element("a",
    { href: segmentLink(request, segment), title: "The plan of its first size" },
    rangeOf(segment)) },
  { title: "Outcome", style: "wrap", rank: outcomeOf, cell: outcomeOf },
  { title: "Cores", style: "number", rank: (segment) => segment.min_block_dim ?? 0, cell: coresOf },
  { title: "Findings", style: "wrap", rank: concernOf,
    cell: (segment) => flawTags(flawsOf(segment)) },
], segments.toSorted((a, b) => concernOf(b) - concernOf(a)));

/**
 * @param {Problem} problem
 * @param {Segment} segment the first
 */
const firstRefusal = (problem, { from }) =>
  problemNotice({ ...problem, title: `Size ${count(from)} is refused: ${problem.title}` });

/**
 * @param {Sweep} answer
 * @param {JsonObject} request
 * @param {Catalog} catalog
 */
export function sweepCard(answer, request, { ops }) {
  const { segments, truncated, points, refused, repaired, tiling_keys: keys, findings } = answer;
  const isIncomplete = segments.some((segment) => segment.audit_complete === false);
  const isAudited = keys.length > 0 && !isIncomplete && !truncated;
  const clean = refused > 0 ? `none in the ${countOf(points - refused, "answered point")}` : "none";
  const curl = curlCopier("v1/sweep", request);
  const flaws = Object.entries(findings)
    .map(([id, total]) => `${id} at ${countOf(total, "point")}`);
  return card("Sweep", curl.controls, curl.line,
    facts([
      ["Points", count(points)],
      ["Refused", refused > 0 && `${count(refused)} of ${countOf(points, "point")}`],
      ["Repaired", repaired !== undefined && countOf(repaired, "point")],
      ["Findings", plain(flaws) || (isAudited && clean)],
      ["Segments", `${truncated ? "over " : ""}${count(segments.length)}`],
      ["Tiling keys to compile", plain(keys)],
      ["Keys of repairs, to compile too", plain(answer.repair_keys)],
    ]),
    answer.first_problem && firstRefusal(answer.first_problem, segments[0]),
    isIncomplete && incompleteAuditNotice(ops.find(({ name }) => name === answer.op)),
    truncated && notice("warning", "The totals cover every point, but the segments end at ",
      `${count(segments[segments.length - 1].to)}. Sweep from there to see the rest.`),
    lanes(answer, request),
    !answer.curve && points > MOST_CURVE_POINTS &&
      muted(`A sweep of up to ${count(MOST_CURVE_POINTS)} points also draws its utilisation.`),
    segmentTable(segments, request));
}
