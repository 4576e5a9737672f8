// What the reports share: the conclusion, and the table of kernels.
import { element, muted, notice, sized } from "./dom.js";
import { flawsOf, flawTags } from "./findings.js";
import { count, percent, plain } from "./format.js";
import { asList, asObject } from "./json.js";
import { planLink } from "./links.js";

/** @template Row @typedef {import("./long_table.js").SortedColumn<Row>} Column */

/** Below this, the reports speak of waste. */
const LOW_UTILISATION = 0.5;

/** A profile words its own reasons. */
const REASONS = new Map([
  ["closed", "the vendor does not publish this tiling"],
  ["triton", "a Triton kernel, which has no tiling"],
  ["no_tiling", "tilingd has no tiling for it on this chip"],
  ["communication", "an exchange between devices"],
]);

/**
 * It is never green: a report covers only a part of what runs.
 * @param {string} conclusion
 * @param {boolean} hasFault
 */
export const conclusionNotice = (conclusion, hasFault) =>
  element("section", { class: "conclusion", "aria-label": "Conclusion" },
    notice(hasFault ? "warning" : "note",
      conclusion.split(/(?<=\.) /).map((sentence) => element("p", {}, `${sentence} `))));

/** @param {Launch} launch */
export const findingsOf = ({ result }) => result?.findings?.map(({ id }) => id) ?? [];

/** Findings count most, then an audit that is not complete. */
const concernOf = (/** @type {Launch} */ launch) =>
  2 * findingsOf(launch).length + Number(launch.result?.audit_complete === false);

/**
 * @template {Launch} Row
 * @param {Row[]} launches
 */
export const findingsFirst = (launches) => launches.toSorted((a, b) => concernOf(b) - concernOf(a));

/**
 * @param {number} share
 * @param {string} label
 */
export const bar = (share, label, look = "") => element("span", { class: `meter ${look}` },
  element("span", {}, label), element("i", {}, sized(element("i"), { width: share })));

/**
 * @param {string} name
 * @param {Launch} launch
 */
export const nameCell = (name, { request }) =>
  (request ? element("a", { href: planLink(request) }, name) : name);

/** @param {Json | undefined} tensors */
export function shapesCell(tensors) {
  const text = asList(tensors).flat().filter(Boolean).map(asObject)
    .map(({ dtype, shape, ori_shape: logical }) =>
      `${plain(dtype)}[${asList(logical ?? shape).join(",")}]`).join(" ");
  return element("span", { title: text }, text);
}

/** @param {Launch} launch */
function utilisationCell({ result: { utilisation, busy_cores: cores = 0 } = {} }) {
  return utilisation !== undefined && Object.assign(
    bar(utilisation, percent(utilisation), utilisation < LOW_UTILISATION ? "low" : ""),
    { title: `${count(cores)} cores have work` });
}

/** @param {Launch} launch */
function outcomeCell(launch) {
  const { result, reason = "", detail } = launch;
  if (result === undefined) {
    return muted(`Not planned: ${detail ?? REASONS.get(reason) ?? reason}`);
  }
  if (result.code) {
    return element("details", {}, element("summary", {}, `Not planned: ${result.code}`),
      element("p", {}, result.detail));
  }
  return [...flawTags(flawsOf({ ...result, findings: findingsOf(launch) })), result.strategy];
}

/** @type {Column<{count: number}>} */
export const LAUNCHES = {
  title: "Launches", style: "number launches",
  rank: (launch) => launch.count, cell: (launch) => count(launch.count),
};

/** @type {Column<Launch>} */
export const UTILISATION = {
  title: "Utilisation", style: "utilisation",
  rank: ({ result }) => result?.utilisation, cell: utilisationCell,
};

/** @type {Column<Launch>} */
export const OUTCOME = {
  title: "Findings and strategy", style: "wrap outcome", rank: concernOf, cell: outcomeCell,
};
