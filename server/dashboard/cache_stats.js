// The cache's totals and the chart of requests. They come from /metrics, which costs the daemon
// the same however full the cache is, whereas a listing visits every entry.
import { fetchText } from "./api.js";
import { element, muted, setText, sized } from "./dom.js";
import { bytes, count, countOf, percent } from "./format.js";

export const POLL_MILLISECONDS = 1000;
const CHART_SAMPLES = 60;

/** @typedef {Awaited<ReturnType<typeof readStats>>} Stats */

/** @param {AbortSignal} signal */
export async function readStats(signal) {
  const text = await fetchText("metrics", { signal });
  const read = (/** @type {string} */ name) =>
    Number(new RegExp(`^tilingd_${name} ([\\d.]+)$`, "m").exec(text)?.[1]);
  return {
    started: read("start_time_seconds"),
    entries: read("cache_entries"),
    capacity: read("cache_capacity_entries"),
    bytes: read("cache_bytes"),
    capacityBytes: read("cache_capacity_bytes"),
    hits: read("cache_hits_total"),
    misses: read("cache_misses_total"),
    evictions: read("cache_evictions_total"),
    repairs: read("repairs_total"),
  };
}

/** @type {[string, (stats: Stats) => [string, string]][]} */
const FIGURES = [
  ["Hit rate", ({ hits, misses }) => [
    hits + misses > 0 ? percent(hits / (hits + misses)) : "–",
    `${countOf(hits, "hit")}, ${countOf(misses, "miss", "misses")}`]],
  ["Entries", (stats) => [count(stats.entries), `of ${count(stats.capacity)}`]],
  ["Bytes", (stats) => [bytes(stats.bytes), `of ${bytes(stats.capacityBytes)}`]],
  ["Evictions", (stats) => [count(stats.evictions), "since the start"]],
  ["Repairs", (stats) => [count(stats.repairs), "since the start"]],
];

function requestChart() {
  const peakLabel = muted();
  const bars = element("div", { class: "rate-chart", role: "img" });
  /** @type {{hits: number, misses: number}[]} */
  const rates = Array(CHART_SAMPLES).fill({ hits: 0, misses: 0 });
  /** @type {{stats: Stats, time: number} | undefined} */
  let last;

  /** @param {Stats} stats */
  function update(stats) {
    const time = performance.now();
    const before = last ?? { stats, time: 0 };
    // The counters fall when the daemon restarts.
    const rate = (/** @type {"hits" | "misses"} */ key) =>
      (1000 * Math.max(stats[key] - before.stats[key], 0)) / (time - before.time);
    rates.shift();
    rates.push({ hits: rate("hits"), misses: rate("misses") });
    last = { stats, time };

    const peak = Math.max(...rates.map(({ hits, misses }) => hits + misses));
    setText(peakLabel, `peak ${count(Math.ceil(peak))}`);
    bars.ariaLabel = `Requests per second, ${peakLabel.textContent}`;
    bars.replaceChildren(...rates.map(({ hits, misses }) => element("div", {},
      sized(element("div", { class: "miss" }), { height: misses / (peak || 1) }),
      sized(element("div", { class: "hit" }), { height: hits / (peak || 1) }))));
  }

  const node = element("div", { class: "figure wide" },
    element("div", { class: "legend" }, element("h2", {}, "Requests per second"),
      muted(element("i", { class: "key hit" }), "hits"),
      muted(element("i", { class: "key miss" }), "misses"), peakLabel),
    bars);
  return { node, update };
}

export function statsPanel() {
  const chart = requestChart();
  const figures = FIGURES.map(([title, describe]) =>
    ({ title, describe, value: element("strong", {}, "–"), note: muted() }));
  const node = element("section", { class: "card figures", "aria-label": "Totals" },
    figures.map(({ title, value, note }) =>
      element("div", { class: "figure" }, element("h2", {}, title), value, note)),
    chart.node);

  /** @param {Stats} stats */
  function update(stats) {
    for (const { describe, value, note } of figures) {
      const [valueText, noteText] = describe(stats);
      setText(value, valueText);
      setText(note, noteText);
    }
    chart.update(stats);
  }
  return { node, update };
}
