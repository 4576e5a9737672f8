// A table that sorts by its headings, and shows more rows on demand. Back finds it as it was left.
import {
  button, element, fill, makeRowsLinks, muted, scroller, setText, table, tableRows,
} from "./dom.js";
import { count } from "./format.js";
import { keep, kept } from "./links.js";

const FIRST_ROWS = 100;

/** @typedef {Integer | string | undefined} Rank rows without one come last, in either direction */

/**
 * @template Row
 * @typedef {import("./dom.js").Column<Row> & {title: string, rank?: (row: Row) => Rank}}
 *     SortedColumn
 */

/** @type {(a: Rank, b: Rank, sign: number) => number} */
const compare = (a, b, sign) => (a === undefined || b === undefined
  ? Number(a === undefined) - Number(b === undefined) : sign * (Number(a > b) - Number(a < b)));

/**
 * @template Row
 * @param {string} name tells it from the view's other tables
 * @param {SortedColumn<Row>[]} columns
 * @param {Row[]} rows in the order to start with, and to return to on a heading's third click
 */
export function longTable(name, columns, rows) {
  /** @type {{by: number, sign: number, clicks: number, shown: number}} */
  const state = kept(name) ?? { by: -1, sign: 1, clicks: 0, shown: FIRST_ROWS };

  /** @param {Partial<typeof state>} changes */
  function change(changes) {
    keep(name, Object.assign(state, changes));
    show();
  }

  /** @param {number} by names start from A, and numbers from the largest */
  function sort(by) {
    const clicks = by === state.by ? state.clicks + 1 : 1;
    const natural = typeof columns[by].rank?.(rows[0]) === "string" ? 1 : -1;
    change({ by: clicks > 2 ? -1 : by, clicks, sign: clicks === 1 ? natural : -natural });
  }

  function show() {
    const rank = columns[state.by]?.rank;
    const sorted = rank ? rows.toSorted((a, b) => compare(rank(a), rank(b), state.sign)) : rows;
    fill(node.tBodies[0], tableRows(columns, sorted.slice(0, state.shown)));
    node.querySelectorAll("th").forEach((heading, index) => {
      heading.ariaSort = index === state.by ? (state.sign > 0 ? "ascending" : "descending") : null;
    });
    setText(range, `${count(state.shown)} of ${count(rows.length)}`);
    footer.hidden = state.shown >= rows.length;
  }

  const node = table(columns.map((column, index) => ({
    ...column,
    title: column.rank ? button(column.title, () => sort(index)) : column.title,
  })), []);
  makeRowsLinks(node);
  const range = muted();
  const footer = element("div", { class: "toolbar pager" }, range,
    button("Show more", () => change({ shown: 2 * state.shown })));
  show();
  return rows.length > 0 && element("div", { class: `stack ${name}` }, scroller(node), footer);
}
