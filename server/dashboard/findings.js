// What the audit says of a plan. One that it does not cover must never look clean.
import { element, notice } from "./dom.js";

const INCOMPLETE = "audit incomplete";

/** @param {{findings?: string[], audit_complete?: boolean}} outcome */
export const flawsOf = ({ findings = [], audit_complete: isComplete = true }) =>
  isComplete ? findings : [...findings, INCOMPLETE];

/** @param {string[]} flaws */
export const flawTags = (flaws) => flaws.flatMap((flaw) =>
  [element("span", { class: flaw === INCOMPLETE ? "tag doubt" : "tag" }, flaw), " "]);

/** @param {{repaired?: string[]}} outcome */
export const repairTag = ({ repaired }) => repaired &&
  element("span", { class: "tag good" }, `repaired: ${repaired.join(", ") || INCOMPLETE}`);

/** @param {Operator | undefined} op */
export const incompleteAuditNotice = (op) =>
  notice("warning", element("strong", {}, "The audit is not complete"),
    element("p", {}, `Findings may be missing: ${op?.audit_limit}.`));
