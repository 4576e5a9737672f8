// One plan as cards: its verdict and summary, then its cores, memories and fields.
import { curlCopier } from "./curl.js";
import { card, element, facts, muted, notice } from "./dom.js";
import { incompleteAuditNotice } from "./findings.js";
import { plain, readSignature } from "./format.js";
import { asObject } from "./json.js";
import { planLink } from "./links.js";
import { coresCard } from "./plan_cores.js";
import { fieldsCard } from "./plan_fields.js";
import { memoryCard } from "./plan_memory.js";

/**
 * @param {Plan} plan
 * @param {Operator | undefined} op
 */
function findingNotices({ findings, repaired, audit_complete: isComplete = true }, op) {
  const notices = (findings ?? []).map(({ id, message }) => {
    const rule = op?.findings.find((each) => each.id === id);
    return notice("warning", element("strong", {}, rule?.title), " ", element("code", {}, id),
      element("p", {}, message), rule?.advice && element("p", {}, muted(`${rule.advice}.`)));
  });
  if (repaired) {
    notices.push(notice("good",
      element("strong", {}, `Repaired: ${plain(repaired) || "audit incomplete"}`),
      element("p", {}, "This plan replaces the vendor's, for the same kernels.")));
  }
  if (!isComplete) {
    notices.push(incompleteAuditNotice(op));
  } else if (findings?.length === 0) {
    notices.push(notice("good", element("strong", {}, "No findings")));
  }
  return notices;
}

/** @param {Tensor} tensor */
const describeOutput = ({ dtype, shape, written = true }) =>
  `${dtype}[${shape.join(",")}]${written ? "" : " (never written)"}`;

/**
 * Leads to the vendor's plan with its repair beside it.
 * @param {Plan} plan
 * @param {JsonObject} request
 */
const comparisonLink = (plan, request) =>
  element("a",
    { class: "button primary", href: planLink({ ...request, policy: "reference" }, true) },
    plan.repaired ? "Compare with the vendor's plan" : "Show the repaired plan");

/** @param {Plan} plan */
const launchFacts = (plan) => facts([
  ["Chip", readSignature(plan).chip],
  ["Policy", readSignature(plan).policy],
  ["Strategy", plan.strategy],
  ["Tiling key", plain(plan.tiling_key)],
  ["Block dim", plain(plan.block_dim)],
  ["Workspaces", plan.workspaces?.map((size) => `${size} bytes`).join(", ")],
  ["Schedule mode", Boolean(plan.schedule_mode) && plain(plan.schedule_mode)],
  ["Outputs", plan.outputs?.flatMap((tensor) => (tensor ? describeOutput(tensor) : [])).join(" ")],
]);

/** @param {string} summary */
const summaryList = (summary) => element("ul", { class: "summary" },
  summary.split(/(?<=\.) /).map((sentence) => element("li", {}, sentence)));

/**
 * @param {Plan} plan
 * @param {JsonObject} request
 * @param {Catalog} catalog
 * @param {{repair?: Node, earlier?: Plan}} [extras] a control to offer beside findings, in place of
 *     a link; the plan that this one repairs
 */
export function planCards(plan, request, catalog, { repair, earlier } = {}) {
  const op = catalog.ops.find(({ name }) => name === plan.op);
  const chip = catalog.chips.find(({ name }) => name === plan.platform);
  const cores = plan.explain.unit === "cube" ? "cube_cores" : "vector_cores";
  const chipCores = Number(asObject(request.platform)[cores] ?? chip?.[cores] ?? 0);
  const curl = curlCopier("v1/tile", request);
  const title = plan.repaired ? "Repaired plan" : "Reference plan";
  const offer = plan.findings?.length ? repair ?? comparisonLink(plan, request)
    : plan.repaired && !earlier && comparisonLink(plan, request);
  return [
    card(title, curl.controls, curl.line, findingNotices(plan, op),
      offer && element("div", {}, offer), launchFacts(plan), summaryList(plan.explain.summary)),
    coresCard(plan.explain, chipCores, op?.work_meaning, earlier?.explain.cores),
    memoryCard(plan.explain.memory),
    fieldsCard(plan, earlier),
  ];
}
