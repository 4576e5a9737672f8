// A plan's work per core, as bars.
import { card, element, muted, scroller, setText, sized, table } from "./dom.js";
import { count, countOf, percent } from "./format.js";

/** With more bars than this, gaps would leave no room for them. */
const MOST_SPACED_BARS = 128;
/** @type {CoreWork} */
const NOT_LAUNCHED = { elements: 0, passes: 0, part: "not launched" };

/** Where an operator counts work of its own, that sets the run time, and its elements do not. */
const loadOf = (/** @type {CoreWork} */ { work, elements }) => work ?? elements;

/**
 * @param {CoreWork} share
 * @param {number} core
 */
const describe = ({ work, elements, passes, part }, core) =>
  `Core ${core}: ${work === undefined ? "" : `a work of ${count(work)}, `}` +
  `${countOf(elements, "element")} in ${countOf(passes, "pass", "passes")}${part && `; ${part}`}`;

/** @param {CoreWork[]} cores */
const busiestOf = (cores) =>
  cores.reduce((most, share) => (loadOf(share) > loadOf(most) ? share : most));

/** @type {import("./dom.js").Column<CoreWork>} */
const WORK_COLUMN = { title: "Work", style: "number", cell: (share) => count(loadOf(share)) };

/**
 * @param {CoreWork[]} cores
 * @param {boolean} hasWork
 */
const coreTable = (cores, hasWork) =>
  element("details", {}, element("summary", {}, "Each core"), scroller(table([
    { title: "Core", style: "number", cell: (_share, core) => String(core) },
    ...(hasWork ? [WORK_COLUMN] : []),
    { title: "Elements", style: "number", cell: (share) => count(share.elements) },
    { title: "Passes", style: "number", cell: (share) => count(share.passes) },
    { title: "Part", cell: (share) => share.part },
  ], cores)));

/**
 * @param {Plan["explain"]} explanation
 * @param {number} chipCores of the kind that the plan launches
 * @param {string | undefined} workMeaning
 * @param {CoreWork[]} neighbours those of a plan beside this one, whose scale is kept if it fits
 */
export function coresCard(explanation, chipCores, workMeaning, neighbours = []) {
  const { cores: launched, unit, imbalance = 1, utilisation = 0 } = explanation;
  if (launched === undefined) {
    return undefined;
  }
  const cores = Array.from({ length: Math.max(launched.length, chipCores) },
    (_, core) => launched[core] ?? NOT_LAUNCHED);
  const busiest = busiestOf(cores);
  const top = loadOf(busiestOf([busiest, ...neighbours]));
  const idle = cores.filter((share) => loadOf(share) === 0).length;
  const census = `${count(cores.length - idle)} busy, ${count(idle)} idle`;
  const scale = workMeaning ? `${count(top)} (${workMeaning})` : countOf(top, "element");
  const readout = element("p", { class: "readout" }, describe(busiest, cores.indexOf(busiest)));
  const bars = cores.map((share, core) => element("div",
    { class: loadOf(share) === 0 ? "idle" : "busy",
      onpointerenter: () => setText(readout, describe(share, core)) },
    sized(element("div"), { height: Number(loadOf(share)) / (Number(top) || 1) })));
  return card(`Work per ${unit} core`,
    muted(`utilisation ${percent(utilisation)} · imbalance ${imbalance.toFixed(2)}`),
    element("div", { class: "axis" }, muted(`0 to ${scale}`), muted(census)),
    element("div", { class: `core-chart${cores.length > MOST_SPACED_BARS ? "" : " spaced"}`,
      role: "img", "aria-label": `Work per core: ${census}` }, bars),
    element("div", { class: "axis" }, muted("core 0"), muted(String(cores.length - 1))),
    readout, coreTable(cores, workMeaning !== undefined));
}
