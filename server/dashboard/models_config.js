// The report on a config.json: the kernels of a step, and their utilisation by the step's tokens.
import { curve, ticks } from "./curve.js";
import { card, element, fill, muted } from "./dom.js";
import { flawTags } from "./findings.js";
import { count, countOf, plain } from "./format.js";
import { longTable } from "./long_table.js";
import {
  conclusionNotice, findingsFirst, findingsOf, LAUNCHES, nameCell, OUTCOME, shapesCell, UTILISATION,
} from "./models_kernels.js";

const AXIS = [1, 16, 256, 4096];
const SAMPLES_PER_DOUBLING = 4;

/** Evenly spaced on the logarithmic axis. They are not all round, so they meet ragged plans too. */
export const SAMPLED_TOKENS = [...new Set(Array.from(
  { length: SAMPLES_PER_DOUBLING * Math.log2(Math.max(...AXIS)) + 1 },
  (_, index) => Math.round(2 ** (index / SAMPLES_PER_DOUBLING))))];

/** @type {import("./long_table.js").SortedColumn<StepRow>[]} */
const COLUMNS = [
  { title: "Kernel", rank: (row) => row.name, cell: (row) => nameCell(row.name, row) },
  { title: "Operator", rank: (row) => row.op, cell: (row) => row.op },
  { title: "Inputs", style: "mono elastic", cell: (row) => shapesCell(row.request?.inputs) },
  LAUNCHES, UTILISATION, OUTCOME,
];

/** @param {StepRow[]} rows */
const plannedFirst = (rows) =>
  rows.toSorted((a, b) => Number(!a.result?.findings) - Number(!b.result?.findings));

/** @param {Step} step */
const stepCard = ({ tokens, phase, context, launches, planned, total }) =>
  card(`Kernels at ${countOf(tokens, "token")}`,
    muted(`${phase}, after a context of ${count(context)} · ` +
      `${count(planned)} of ${countOf(total, "launch", "launches")} planned`),
    longTable("kernels", COLUMNS, findingsFirst(plannedFirst(launches))));

/** @param {ModelReport} report */
export const configReport = ({ conclusion, steps }) => [
  conclusionNotice(conclusion, steps.some(({ faults }) => faults.length > 0)),
  ...steps.map(stepCard),
];

/**
 * @param {string} name
 * @param {Step[]} steps
 */
function kernelCurve(name, steps) {
  const points = steps.map(({ tokens, launches }) => {
    const row = launches.find((each) => each.name === name);
    const findings = row ? findingsOf(row) : [];
    const utilisation = row?.result?.utilisation;
    const note = utilisation === undefined ? "not planned" : plain(findings);
    return { size: tokens, utilisation, note, isFlawed: findings.length > 0 };
  });
  const place = (/** @type {Integer} */ tokens) =>
    Math.log(Number(tokens)) / Math.log(Math.max(...AXIS));
  const { plot, readout } = curve(name, points, place);
  const flaw = points.find((point) => point.isFlawed);
  const isFlawed = flaw !== undefined;
  fill(readout, flaw && flawTags([flaw.note]));
  const node = element("figure", {},
    element("figcaption", {}, element("strong", {}, name), readout), plot, ticks(AXIS));
  return { node, isFlawed };
}

/** @param {ModelReport} report one with a step for each of SAMPLED_TOKENS */
export function curvesCard({ steps }) {
  const names = new Set(steps.flatMap(({ launches }) =>
    launches.flatMap(({ name, result }) => (result?.utilisation === undefined ? [] : name))));
  const curves = [...names].map((name) => kernelCurve(name, steps))
    .sort((a, b) => Number(b.isFlawed) - Number(a.isFlawed));
  return card("Utilisation by the tokens in a step",
    muted(`0 to 100%, at ${steps.length} counts · a square marks a finding, a gap no plan`),
    element("div", { class: "curves" }, curves.map(({ node }) => node)));
}
