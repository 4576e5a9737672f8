// The listing's parameters. A link may be stale or edited, so only what a control offers is sent.
import { SORTS } from "./cache_table.js";

/**
 * For each filter, its options: a value and, if it differs, a label.
 * @param {Catalog} catalog
 * @returns {Record<string, string[][]>}
 */
export function filterOptions({ ops, chips }) {
  const findings = new Set(ops.flatMap((op) => op.findings.map(({ id }) => id)));
  return {
    op: [["", "All operators"], ...ops.map(({ name }) => [name])],
    platform: [["", "All chips"], ...chips.map(({ name }) => [name])],
    finding: [["", "With or without findings"], ["any", "Has findings"], ["none", "No findings"],
      ["incomplete", "Audit incomplete"], ["repaired", "Repaired"],
      ...[...findings].sort().map((id) => [id])],
  };
}

/**
 * @param {string} name
 * @param {string} value
 * @param {ReturnType<typeof filterOptions>} filters
 */
function isOffered(name, value, filters) {
  switch (name) {
    case "q": return true;
    case "op": case "platform": case "finding":
      return filters[name].some(([each]) => each === value);
    case "sort": return SORTS.includes(value);
    case "order": return value === "asc" || value === "desc";
    case "offset": return /^\d{1,9}$/.test(value);
    default: return false;
  }
}

/**
 * @param {URLSearchParams} query
 * @param {Catalog} catalog
 */
export function readQuery(query, catalog) {
  const filters = filterOptions(catalog);
  /** @type {Record<string, string>} */
  const state = { q: "", op: "", platform: "", finding: "", sort: "", order: "", offset: "" };
  const ignored = [];
  for (const [name, value] of query) {
    if (isOffered(name, value, filters)) {
      state[name] = value;
    } else if (value !== "") {
      ignored.push(`${name}=${value}`);
    }
  }
  return { state, ignored };
}
