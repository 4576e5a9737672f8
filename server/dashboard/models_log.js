// The report on a log: each failure, with what the plan for it says.
import { card, element, muted } from "./dom.js";
import { flawTags } from "./findings.js";
import { countOf, plain } from "./format.js";
import { longTable } from "./long_table.js";
import { conclusionNotice, nameCell, shapesCell } from "./models_kernels.js";
import { fieldList } from "./plan_fields.js";
import { comparison } from "./try_decode.js";

/** @typedef {LogDetails & {event: LogEvent, findings: string[]}} Failure */

/** @param {Failure} failure */
function loggedCell({ event }) {
  const numbers = Object.entries({
    pid: event.pid, device: event.device, "tiling key": event.tiling_key,
    "block dim": event.block_dim, code: event.code, status: event.status,
  }).flatMap(([name, value]) => (value === undefined ? [] : `${name} ${value}`));
  return [
    element("p", {}, event.reason),
    element("p", { class: "mono" }, shapesCell(event.inputs)),
    muted([event.kind.replace("_", " "), ...numbers].join(" · ")),
  ];
}

/** @param {Failure} failure */
const verdictCell = ({ findings, verdict, advice, fields, differences }) => [
  element("p", {}, flawTags(findings), verdict),
  element("p", {}, muted(advice)),
  fields && element("details", {}, element("summary", {}, "The logged tiling data"),
    differences && comparison(differences), fieldList(fields)),
];

/** @type {(failure: Failure) => string} */
const nameOf = ({ event }) => plain(event.op ?? event.api) || "unnamed";

/** @type {import("./long_table.js").SortedColumn<Failure>[]} */
const COLUMNS = [
  { title: "Kernel", rank: nameOf, cell: (failure) => nameCell(nameOf(failure), failure) },
  { title: "Line", style: "number line", rank: ({ event }) => event.line,
    cell: ({ event }) => String(event.line) },
  { title: "The log says", style: "wrap prose", cell: loggedCell },
  { title: "tilingd finds", style: "wrap prose", rank: ({ findings }) => findings.length,
    cell: verdictCell },
];

/** @param {LogReport} report */
export function logReport({ conclusion, events, checks, details }) {
  const failures = events
    .map((event, index) => ({ ...details[index], event, findings: checks[index].findings ?? [] }))
    .sort((a, b) => b.findings.length - a.findings.length);
  return [
    conclusionNotice(conclusion, events.length > 0),
    events.length > 0 && card("Failures", muted(countOf(events.length, "failure")),
      longTable("failures", COLUMNS, failures)),
  ];
}
