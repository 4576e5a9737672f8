// What the audit says of a plan. One that it does not cover must never look clean.
import { element, notice } from "./dom.js";

/** @param {{findings?: string[], audit_complete?: boolean}} outcome */
export const flawsOf = ({ findings = [], audit_complete: isComplete = true }) =>
  isComplete ? findings : [...findings, "audit incomplete"];

/** @param {string[]} flaws */
export const flawTags = (flaws) => flaws.map((flaw) => element("span", { class: "tag" }, flaw));

/** @param {{repaired?: string[]}} outcome */
export const repairTag = ({ repaired }) => repaired &&
  element("span", { class: "tag plain" }, `repaired: ${repaired.join(", ") || "audit incomplete"}`);

/** @param {Operator | undefined} op */
export const incompleteAuditNotice = (op) =>
  notice("warning", element("strong", {}, "The audit is not complete"),
    element("p", {}, `Findings may be missing: ${op?.audit_limit}.`));
