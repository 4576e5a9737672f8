// Named fields and, where there is tiling data, their bytes. Pointing at either marks both.
import { card, element, muted, scroller, table } from "./dom.js";
import { countOf, plain } from "./format.js";
import { flatten } from "./json.js";

const BYTES_PER_LINE = 16;
const MOST_UNFOLDED_ITEMS = 8;

/** @param {LayoutField} field its type ends in its bits, as "uint32" does */
const sizeOf = (field) => (field.count * Number(field.type.replace(/\D+/, ""))) / 8;

/** @param {string} name a narrow column then wraps it after a dot, not within a word */
const breakable = (name) => name.split(/(?<=\.)/).flatMap((part) => [part, element("wbr")]);

/**
 * A long array shows its first items, and the rest on demand.
 * @param {Json | undefined} value
 * @param {import("./dom.js").Child[]} whole
 * @param {boolean} hasChanged
 */
function folded(value, whole, hasChanged) {
  if (!Array.isArray(value) || value.length <= MOST_UNFOLDED_ITEMS) {
    return whole;
  }
  const start = `${plain(value.slice(0, MOST_UNFOLDED_ITEMS / 2))}, … ${value.length} in all`;
  return [element("details", {},
    element("summary", {}, hasChanged ? element("mark", {}, start) : start), whole)];
}

/**
 * @param {JsonObject} fields
 * @param {JsonObject} [earlier] values that differ from these are marked
 * @returns {Map<string, import("./dom.js").Child[]>}
 */
function valueCells(fields, earlier = {}) {
  const before = new Map(flatten(earlier).map(([name, value]) => [name, plain(value)]));
  return new Map(flatten(fields).map(([name, value]) => {
    const text = plain(value);
    const was = before.get(name) ?? text;
    const whole = was === text ? [text] : [element("mark", {}, text), muted(` was ${was}`)];
    return [name, folded(value, whole, was !== text)];
  }));
}

/**
 * @param {JsonObject} fields
 * @param {JsonObject} [earlier]
 */
export const fieldList = (fields, earlier) =>
  element("dl", { class: "field-list mono" },
    [...valueCells(fields, earlier)].map(([name, value]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, value))));

/** @param {HTMLElement[]} bytes */
function hexLines(bytes) {
  return Array.from({ length: Math.ceil(bytes.length / BYTES_PER_LINE) }, (_, line) => {
    const offset = line * BYTES_PER_LINE;
    return element("div", {}, element("span", { class: "offset" }, String(offset)),
      bytes.slice(offset, offset + BYTES_PER_LINE));
  });
}

/**
 * Scrolls the pane alone, where scrollIntoView would also move the page under the pointer.
 * @param {HTMLElement} pane
 * @param {Element} target
 */
function reveal(pane, target) {
  const { top, bottom, height } = pane.getBoundingClientRect();
  const place = target.getBoundingClientRect();
  if (place.top < top + place.height || place.bottom > bottom) {
    pane.scrollTop += place.top - top - height / 2;
  }
}

/**
 * @param {LayoutField[]} layout
 * @param {ReturnType<typeof valueCells>} values
 * @param {string} hex
 */
function linkedPanes(layout, values, hex) {
  const bytes = (hex.match(/../g) ?? []).map((pair) => element("span", { class: "padding" }, pair));
  const hexPane = element("div", { class: "hex", role: "group", "aria-label": "Bytes" },
    hexLines(bytes));
  const fields = table([
    { title: "Offset", style: "number muted", cell: (field) => String(field.offset) },
    { title: "Field", style: "mono", cell: (field) => breakable(field.name) },
    { title: "Type", style: "muted",
      cell: (field) => field.type + (field.count > 1 ? `[${field.count}]` : "") },
    { title: "Value", style: "mono wrap", cell: (field) => values.get(field.name) },
  ], layout);
  const fieldPane = scroller(fields);
  const node = element("div", { class: "panes" }, fieldPane, hexPane);

  layout.forEach((field, index) => {
    const row = fields.tBodies[0].rows[index];
    const own = bytes.slice(field.offset, field.offset + sizeOf(field));
    /** @type {(pane: HTMLElement, target: Element) => () => void} */
    const markAndReveal = (pane, target) => () => {
      node.querySelectorAll(".marked").forEach((each) => each.classList.remove("marked"));
      [row, ...own].forEach((each) => each.classList.add("marked"));
      reveal(pane, target);
    };
    row.tabIndex = 0;
    row.onfocus = row.onpointerenter = markAndReveal(hexPane, own[0]);
    for (const byte of own) {
      byte.className = byte === own[0] ? "first" : "";
      byte.onpointerenter = markAndReveal(fieldPane, row);
    }
  });
  return node;
}

/**
 * @param {Plan} plan
 * @param {Plan} [earlier]
 */
export function fieldsCard({ fields, tiling_data: hex, explain: { layout } }, earlier) {
  return hex === undefined || layout === undefined
    ? card("Fields", null, fieldList(fields, earlier?.fields))
    : card("Fields",
      muted(`${countOf(layout.length, "field")} in ${countOf(hex.length / 2, "byte")}`),
      linkedPanes(layout, valueCells(fields, earlier?.fields), hex));
}
