// The Platforms view: every chip's cores and memories, and the operators that it has tilings for.
import { loadCatalog } from "./api.js";
import { button, card, element, fill, muted, scroller, table } from "./dom.js";
import { count, countOf } from "./format.js";
import { link, remember } from "./links.js";
import { bareName, byGroup } from "./operators.js";

/** @typedef {import("./dom.js").Column<Chip>} ChipColumn */

/** A chip has 0 for one that it lacks or that its file does not give. */
const FIGURES = /** @type {const} */ ([
  ["UB", "ub_size"], ["L1", "l1_size"], ["L0A", "l0a_size"], ["L0B", "l0b_size"],
  ["L0C", "l0c_size"], ["L2", "l2_size"], ["DDR rate", "ddr_rate"], ["Cube MHz", "cube_freq"],
]);

/** @type {ChipColumn[]} */
const HARDWARE = [
  { title: "Family", cell: (chip) => chip.family },
  { title: "Arch", style: "number", cell: (chip) => String(chip.arch) },
  { title: "Vector cores", style: "number", cell: (chip) => count(chip.vector_cores) },
  { title: "Cube cores", style: "number", cell: (chip) => count(chip.cube_cores) },
  ...FIGURES.map(([title, key]) => /** @type {ChipColumn} */ (
    { title, style: "number", cell: (chip) => (chip[key] > 0 ? count(chip[key]) : muted("–")) })),
];

/**
 * @param {Chip} chip
 * @param {Operator[]} ops those that it has
 */
const exampleLinks = (chip, ops) => element("dl", { class: "operators" },
  byGroup(ops).flatMap(([group, members]) => [element("dt", {}, group),
    element("dd", {}, members.map(({ name, summary }) => element("a", {
      href: link("try", { op: name, platform: chip.name }),
      title: summary,
      "aria-label": `Try ${name} on ${chip.name}`,
    }, name)))]));

/** @type {View} */
export async function showPlatforms(root, query, signal) {
  const { ops, chips } = await loadCatalog(signal);
  const state = { q: query.get("q") ?? "", chip: query.get("chip") ?? "" };
  const total = muted();
  const list = element("div", { class: "chips" });
  const opened = element("tr", { class: "opened" });
  const opsOf = (/** @type {Chip} */ chip) =>
    ops.filter((op) => op.needs_platform && chip.ops.includes(op.name));

  /** @type {ChipColumn[]} */
  const columns = [
    { title: "Chip", cell: (chip) => element("strong", {}, chip.name) },
    { title: "Operators", cell: (chip) => (opsOf(chip).length === 0 ? muted("none")
      : button(countOf(opsOf(chip).length, "operator"), () => {
        state.chip = state.chip === chip.name ? "" : chip.name;
        remember(link("platforms", state), { replace: true });
        showOpened();
      }, { class: "disclosure", value: chip.name })) },
    ...HARDWARE,
  ];

  function showOpened() {
    opened.remove();
    for (const control of list.querySelectorAll("button")) {
      const chip = control.value === state.chip && chips.find(({ name }) => name === state.chip);
      control.ariaExpanded = String(Boolean(chip));
      if (chip) {
        fill(opened, element("td", { colspan: columns.length }, exampleLinks(chip, opsOf(chip))));
        control.closest("tr")?.after(opened);
      }
    }
  }

  function showMatches() {
    const words = state.q.split(/\s+/).map(bareName);
    const matches = chips.filter((chip) => {
      const text = bareName([chip.name, chip.family, ...chip.ops].join(" "));
      return words.every((word) => text.includes(word));
    });
    fill(total, `${countOf(matches.length, "chip")} · memories in bytes per core; all share L2`);
    fill(list, scroller(table(columns, matches)));
    showOpened();
  }

  const search = element("input", {
    type: "search", "aria-label": "Search", value: state.q,
    placeholder: "Search chips, families and operators",
    oninput: () => {
      state.q = search.value;
      remember(link("platforms", state), { replace: true });
      showMatches();
    },
  });
  showMatches();
  fill(root, element("h1", { class: "unseen" }, "Platforms"),
    card("Chips", total, element("div", { class: "toolbar" }, search), list,
      muted("These are the operators that tilingd has a tiling for. The vendor may have more.")));
}
