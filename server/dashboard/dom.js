// Builds elements. A string always becomes a text node, so nothing is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | EventListener>} Attributes */

/**
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().flatMap((child) => child || []));
}

/**
 * An attribute "onNAME" listens to that event; one that is false or undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      node.addEventListener(name.slice("on".length), value);
    } else if (value !== false && value !== undefined) {
      node.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(node, ...children);
  return node;
}

/**
 * The security policy forbids the attribute "style", but not its properties.
 * @param {HTMLElement} node
 * @param {Record<string, number>} shares fractions of the parent, by property
 */
export function sized(node, shares) {
  for (const [property, share] of Object.entries(shares)) {
    node.style.setProperty(property, `${100 * share}%`);
  }
  return node;
}

/**
 * Leaves equal text alone, and with it the user's selection.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) {
    node.textContent = text;
  }
}

/** @param {(Child | Child[])[]} children */
export const muted = (...children) => element("span", { class: "muted" }, ...children);

/**
 * @param {string} label
 * @param {EventListener} onclick
 * @param {Attributes} attributes
 */
export const button = (label, onclick, attributes = {}) =>
  element("button", { type: "button", onclick, ...attributes }, label);

/**
 * @param {string} title
 * @param {Child | Child[]} aside shown at the right of the title
 * @param {(Child | Child[])[]} children
 */
export const card = (title, aside, ...children) =>
  element("section", { class: "card", "aria-label": title },
    element("div", { class: "card-head" }, element("h2", {}, title), aside),
    ...children);

/**
 * A value that is not among the options is added, so that the control never misreports it.
 * @param {Attributes} attributes
 * @param {string[][]} options each a value and, if it differs, a label
 * @param {string} value
 */
export function select(attributes, options, value) {
  const all = options.some(([each]) => each === value) ? options : [...options, [value]];
  return element("select", attributes, all.map(([each, label = each]) =>
    element("option", { value: each, selected: each === value }, label)));
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {Child} title
 * @property {(row: Row, index: number) => Child | Child[]} cell
 * @property {string} [style] the class of its cells
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export const tableRows = (columns, rows) =>
  rows.map((row, index) => element("tr", {}, columns.map((column) =>
    element("td", { class: column.style }, column.cell(row, index)))));

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export const table = (columns, rows) =>
  element("table", {},
    element("thead", {}, element("tr", {}, columns.map((column) =>
      element("th", { class: column.style, scope: "col" }, column.title)))),
    element("tbody", {}, tableRows(columns, rows)));

/**
 * A click on a row follows the link in its first cell, unless it selects text or meets a control.
 * @param {HTMLTableElement} node
 */
export function makeRowsLinks(node) {
  node.classList.add("linked");
  node.tBodies[0].onclick = ({ target }) => {
    const clicked = /** @type {Element} */ (target);
    if (!clicked.closest("a, details") && getSelection()?.isCollapsed) {
      clicked.closest("tr")?.cells[0].querySelector("a")?.click();
    }
  };
}

/** @param {Node} content */
export const scroller = (content) => element("div", { class: "scroller" }, content);

/** @param {[string, Child][]} pairs a pair without a value is left out */
export const facts = (pairs) =>
  element("dl", { class: "facts" }, pairs.map(([name, value]) =>
    value && element("div", {}, element("dt", {}, name), element("dd", {}, value))));

/**
 * @param {"note" | "good" | "warning" | "bad"} tone
 * @param {(Child | Child[])[]} children
 */
export const notice = (tone, ...children) =>
  element("div", { class: `notice ${tone}` }, element("div", {}, ...children));

/** @param {Problem} problem */
export const problemNotice = (problem) =>
  notice("bad", element("strong", {}, problem.title), " ", element("code", {}, problem.code),
    element("p", {}, problem.detail));
