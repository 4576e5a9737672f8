// A plan's work per core, as bars.
import { card, element, muted, scroller, setText, sized, table } from "./dom.js";
import { count, countOf, percent } from "./format.js";

/** With more bars than this, gaps would leave no room for them. */
const MOST_SPACED_BARS = 128;
/** @type {CoreWork} */
const NOT_LAUNCHED = { elements: 0, passes: 0, part: "not launched" };

/**
 * @param {CoreWork} work
 * @param {number} core
 */
const describe = ({ elements, passes, part }, core) =>
  `Core ${core}: ${countOf(elements, "element")} in ${countOf(passes, "pass", "passes")}` +
  (part && `; ${part}`);

/** @param {CoreWork[]} cores */
const busiestOf = (cores) =>
  cores.reduce((most, work) => (work.elements > most.elements ? work : most));

/** @param {CoreWork[]} cores */
const coreTable = (cores) =>
  element("details", {}, element("summary", {}, "Each core"), scroller(table([
    { title: "Core", style: "number", cell: (_work, core) => String(core) },
    { title: "Elements", style: "number", cell: (work) => count(work.elements) },
    { title: "Passes", style: "number", cell: (work) => count(work.passes) },
    { title: "Part", cell: (work) => work.part },
  ], cores)));

/**
 * @param {Plan["explain"]} explanation
 * @param {number} chipCores
 * @param {CoreWork[]} neighbours those of a plan beside this one, whose scale is kept if it fits
 */
export function coresCard(explanation, chipCores, neighbours = []) {
  const { cores: launched, imbalance = 1, utilisation = 0 } = explanation;
  if (launched === undefined) {
    return undefined;
  }
  const cores = Array.from({ length: Math.max(launched.length, chipCores) },
    (_, core) => launched[core] ?? NOT_LAUNCHED);
  const busiest = busiestOf(cores);
  const top = busiestOf([busiest, ...neighbours]).elements;
  const idle = cores.filter((work) => work.elements === 0).length;
  const census = `${count(cores.length - idle)} busy, ${count(idle)} idle`;
  const readout = element("p", { class: "readout" }, describe(busiest, cores.indexOf(busiest)));
  const bars = cores.map((work, core) => element("div",
    { class: work.elements === 0 ? "idle" : "busy",
      onpointerenter: () => setText(readout, describe(work, core)) },
    sized(element("div"), { height: Number(work.elements) / (Number(top) || 1) })));
  return card("Work per core",
    muted(`utilisation ${percent(utilisation)} · imbalance ${imbalance.toFixed(2)}`),
    element("div", { class: "axis" }, muted(`0 to ${countOf(top, "element")}`),
      muted(census)),
    element("div", { class: `core-chart${cores.length > MOST_SPACED_BARS ? "" : " spaced"}`,
      role: "img", "aria-label": `Elements per core: ${census}` }, bars),
    element("div", { class: "axis" }, muted("core 0"), muted(String(cores.length - 1))),
    readout, coreTable(cores));
}
