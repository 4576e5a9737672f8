// The Platforms view: every chip's cores and memories, and the operators that it has tilings for.
import { loadCatalog } from "./api.js";
import { card, element, fill, muted, scroller, table } from "./dom.js";
import { count, countOf } from "./format.js";
import { link, remember } from "./links.js";

/** @typedef {import("./dom.js").Column<Chip>} ChipColumn */

/** A chip has 0 for one that it lacks or that its file does not give. */
const FIGURES = /** @type {const} */ ([
  ["UB", "ub_size"], ["L1", "l1_size"], ["L0A", "l0a_size"], ["L0B", "l0b_size"],
  ["L0C", "l0c_size"], ["L2", "l2_size"], ["DDR rate", "ddr_rate"], ["Cube MHz", "cube_freq"],
]);

/** @type {ChipColumn[]} */
const HARDWARE = [
  { title: "Chip", cell: (chip) => element("strong", {}, chip.name) },
  { title: "Family", cell: (chip) => chip.family },
  { title: "Arch", style: "number", cell: (chip) => String(chip.arch) },
  { title: "Vector cores", style: "number", cell: (chip) => count(chip.vector_cores) },
  { title: "Cube cores", style: "number", cell: (chip) => count(chip.cube_cores) },
  ...FIGURES.map(([title, key]) => /** @type {ChipColumn} */ (
    { title, style: "number", cell: (chip) => (chip[key] > 0 ? count(chip[key]) : muted("–")) })),
];

/**
 * @param {Operator} op
 * @returns {ChipColumn}
 */
const supportColumn = ({ name }) => ({
  title: element("span", {}, name),
  style: "support",
  cell: (chip) => chip.ops.includes(name) && element("a", {
    href: link("try", { op: name, platform: chip.name }),
    title: `Try ${name} on ${chip.name}`,
    "aria-label": `Try ${name} on ${chip.name}`,
  }, "✓"),
});

/** @type {View} */
export async function showPlatforms(root, query, signal) {
  const { ops, chips } = await loadCatalog(signal);
  const columns = [...HARDWARE, ...ops.filter((op) => op.needs_platform).map(supportColumn)];
  const total = muted();
  const list = element("div", { class: "chips" });
  const oninput = () => {
    remember(link("platforms", { q: search.value }), { replace: true });
    showMatches();
  };
  const search = element("input", {
    type: "search", "aria-label": "Search", value: query.get("q") ?? "", oninput,
    placeholder: "Search chips, families and operators",
  });

  function showMatches() {
    const words = search.value.toLowerCase().split(/\s+/);
    const matches = chips.filter((chip) => {
      const text = [chip.name, chip.family, ...chip.ops].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    fill(total, `${countOf(matches.length, "chip")} · memories in bytes per core; all share L2`);
    fill(list, scroller(table(columns, matches)));
  }

  showMatches();
  fill(root, element("h1", { class: "unseen" }, "Platforms"),
    card("Chips", total, element("div", { class: "toolbar" }, search), list,
      muted("A tick: tilingd has a tiling for the chip. The vendor may have kernels for more.")));
}
