// The table of cached tilings. The daemon sorts it; the headings only ask.
import { button, element, fill, makeRowsLinks, muted, table, tableRows } from "./dom.js";
import { flawsOf, flawTags, repairTag } from "./findings.js";
import { count, readSignature } from "./format.js";
import { link } from "./links.js";

/** @param {CacheItem} item */
function argumentsCell(item) {
  const { policy, tensors, attrs } = readSignature(item);
  return element("span", { title: item.signature },
    policy !== "repair" && [element("span", { class: "tag plain" }, policy), " "],
    tensors && `${tensors} `, muted(attrs));
}

/** @type {(import("./dom.js").Column<CacheItem> & {title: string, sort?: string})[]} */
const COLUMNS = [
  { title: "Operator", sort: "op",
    cell: (item) => element("a", { href: link("plan", { id: item.id }) }, item.op) },
  { title: "Shapes and attributes", style: "mono elastic", cell: argumentsCell },
  { title: "Chip", sort: "platform", cell: (item) => readSignature(item).chip || muted("–") },
  { title: "Strategy", sort: "strategy", cell: (item) => item.strategy ?? muted("–") },
  { title: "Cores", sort: "cores", style: "number",
    cell: (item) => (item.block_dim === undefined ? muted("–") : count(item.block_dim)) },
  { title: "Hits", sort: "hits", style: "number", cell: (item) => count(item.hits) },
  { title: "Findings", sort: "findings",
    cell: (item) => (flawsOf(item).length > 0 || item.repaired
      ? [repairTag(item), " ", ...flawTags(flawsOf(item))] : muted("–")) },
];

export const SORTS = COLUMNS.flatMap(({ sort }) => sort ?? []);

/**
 * The daemon's order for a sort, then the reverse.
 * @param {string} sort
 */
const ordersOf = (sort) =>
  (["op", "platform", "strategy"].includes(sort) ? ["asc", "desc"] : ["desc", "asc"]);

/**
 * A heading's clicks go through its natural order, the reverse, and back to most recent first.
 * @param {string} sort
 * @param {Record<string, string>} state
 */
function nextOrder(sort, state) {
  const [first, second] = ordersOf(sort);
  if (state.sort !== sort) {
    return { sort, order: first };
  }
  return state.order === second ? { sort: "", order: "" } : { sort, order: second };
}

/**
 * @param {Record<string, string>} state the listing's parameters, which the caller keeps current
 * @param {(changes: Record<string, string>) => void} change
 */
export function cacheTable(state, change) {
  const node = table(COLUMNS.map(({ sort, ...column }) => ({
    ...column,
    title: sort ? button(column.title, () => change(nextOrder(sort, state))) : column.title,
  })), []);
  node.className = "entries";
  const body = node.tBodies[0];
  makeRowsLinks(node);

  /** @param {CacheItem[]} items */
  function show(items) {
    const order = state.order || ordersOf(state.sort)[0];
    const direction = order === "asc" ? "ascending" : "descending";
    node.querySelectorAll("th").forEach((heading, index) => {
      heading.ariaSort = COLUMNS[index].sort === state.sort ? direction : null;
    });
    fill(body, tableRows(COLUMNS, items));
  }

  /** New rows would take away the focus, the selection, or a click that has begun. */
  function isInUse() {
    const selection = getSelection();
    return body.contains(document.activeElement) || body.matches(":active") ||
      (selection?.type === "Range" && selection.containsNode(body, true));
  }
  return { node, show, isInUse };
}
