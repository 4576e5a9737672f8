// The report on a profiler's CSV: the kernels of a run by time, each beside its plan.
import { card, element, facts, muted, notice } from "./dom.js";
import { count, countOf, duration, percent, plain } from "./format.js";
import { longTable } from "./long_table.js";
import {
  bar, conclusionNotice, findingsFirst, LAUNCHES, nameCell, OUTCOME, shapesCell, UTILISATION,
} from "./models_kernels.js";

const MOST_NAMED_LINES = 20;

/** @param {ProfiledKernel} kernel */
function blockDimCell({ block_dim: usual, block_dims: all, result }) {
  const seen = plain(all ?? usual);
  const planned = plain(result?.block_dim) || seen;
  return seen === planned ? seen : element("mark", {}, `${seen || "?"}, planned ${planned}`);
}

/** @param {ProfiledKernel} kernel */
const guesses = ({ assumed = [], ambiguous }) => [
  ambiguous && muted(" · the row fits other plans too"),
  assumed.length > 0 && muted(` · assumed: ${plain(assumed)}`),
];

/**
 * @param {ProfileReport} report
 * @returns {import("./long_table.js").SortedColumn<ProfiledKernel>[]}
 */
const columnsFor = ({ kernels: [longest] }) => [
  { title: "Kernel", rank: (row) => row.type, cell: (row) => nameCell(row.type, row) },
  { title: "Inputs", style: "mono elastic", cell: (row) => shapesCell(row.inputs) },
  LAUNCHES,
  { title: "Time", style: "time", rank: (row) => row.time_us,
    cell: (row) => bar(row.time_us / (longest.time_us || 1), duration(row.time_us)) },
  UTILISATION,
  { title: "Block dim", style: "number block-dim", rank: (row) => row.block_dim ?? undefined,
    cell: blockDimCell },
  { ...OUTCOME, cell: (row, index) => [OUTCOME.cell(row, index), guesses(row)].flat() },
];

/** @param {ProfileReport["findings"][number]} finding */
const findingNotice = ({ id, op, launches, line, message, remedy }) =>
  notice("warning", element("strong", {}, `${op}, in ${countOf(launches, "launch", "launches")}`),
    " ", element("code", {}, id), element("p", {}, `Line ${line}: ${message}`),
    element("p", {}, muted(remedy)));

/** @param {ProfileReport} report */
const totals = (report) => facts([
  ["Chip", report.platform + (report.platform_assumed ? " (assumed)" : "")],
  ["Launches planned", `${count(report.planned)} of ${count(report.launches)}`],
  ["Kernel time", duration(report.time_us)],
  ["Of that, planned", percent(report.planned_time_us / (report.time_us || 1))],
  ["With the plan's block dim", `${count(report.same_block_dim)} of ${count(report.planned)}`],
  [countOf(report.damaged_count, "damaged line"), plain(report.damaged.slice(0, MOST_NAMED_LINES)) +
    (report.damaged_count > MOST_NAMED_LINES ? ", …" : "")],
]);

/** @param {ProfileReport} report */
export function profileReport(report) {
  const { conclusion, findings, kernels, kernel_count: all } = report;
  const listed = kernels.length < all ? `the ${count(kernels.length)} with most time, of ` : "";
  return [
    conclusionNotice(conclusion, findings.length > 0),
    card("Kernels", muted(listed + countOf(all, "distinct launch", "distinct launches")),
      totals(report), findings.map(findingNotice),
      longTable("kernels", columnsFor(report), findingsFirst(kernels))),
  ];
}
