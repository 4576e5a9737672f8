// The Cache view: live totals above a page of the cached tilings.
import { errorNotice, fetchText, get, loadCatalog, tile } from "./api.js";
import { filterOptions, readQuery } from "./cache_query.js";
import { POLL_MILLISECONDS, readStats, statsPanel } from "./cache_stats.js";
import { cacheTable } from "./cache_table.js";
import { pause } from "./connection.js";
import { button, card, element, fill, muted, notice, scroller, select, setText } from "./dom.js";
import { count } from "./format.js";
import { stringify } from "./json.js";
import { link, remember, restoreScroll } from "./links.js";

const PAGE_ROWS = 50;
const TYPING_MILLISECONDS = 200;
/** A listing visits every entry, so a fuller cache is listed less often: 65,536 every 8 s. */
const LISTED_ENTRIES_PER_MILLISECOND = 8;
const EXPORT_TYPE = "application/x-ndjson";

/** @param {AbortSignal} signal */
async function exportCache(signal) {
  // Repeated later, it could save a cache that has been cleared meanwhile.
  const failure = "The export broke off, so no file was saved. Export again.";
  const lines = await fetchText("v1/cache/export", { signal, failure }, EXPORT_TYPE);
  const href = URL.createObjectURL(new Blob([lines], { type: EXPORT_TYPE }));
  element("a", { href, download: "tilingd-cache.jsonl" }).click();
  signal.addEventListener("abort", () => URL.revokeObjectURL(href));
}

/** @param {AbortSignal} signal */
async function clearCache(signal) {
  if (confirm("Drop every cached tiling? Each is planned again when it is next asked for.")) {
    // Repeated later, it could empty the cache that a restarted daemon has just warmed.
    const failure = "The daemon did not confirm this.";
    await fetchText("v1/cache", { method: "DELETE", signal, failure });
  }
}

/** One page of the listing, with the controls that choose it. */
class Listing {
  /**
   * @param {URLSearchParams} query
   * @param {Catalog} catalog
   * @param {AbortSignal} signal
   */
  constructor(query, catalog, signal) {
    this.catalog = catalog;
    this.signal = signal;
    const { state, ignored } = readQuery(query, catalog);
    this.state = state;
    this.ignored = element("div", {}, ignored.length > 0 &&
      notice("warning", `Unknown in this link, and so ignored: ${ignored.join(", ")}`));
    this.latestLoad = 0;
    /** A run of edits to the search is one step of the history. */
    this.isTyping = false;
    this.emptyReason = "";
    this.table = cacheTable(this.state, (changes) => this.change(changes));
    this.error = element("div", { role: "alert" });
    // Apart from the listing's, which the next listing clears.
    this.actionError = element("div", { role: "alert" });
    this.empty = element("div", { class: "empty" });
    this.range = muted();
    this.held = element("span", { class: "muted", hidden: true },
      "Paused while you are in the table");
    this.previous = button("Previous", () => this.turnPage(-1), { disabled: true });
    this.next = button("Next", () => this.turnPage(1), { disabled: true });
    this.node = card("Cached tilings",
      [this.held, this.action("Export", exportCache), this.action("Clear all", clearCache)],
      this.filters(), this.ignored, this.actionError, this.error, scroller(this.table.node),
      this.empty, element("div", { class: "toolbar pager" }, this.range, this.previous, this.next));
  }

  /**
   * @param {string} label
   * @param {(signal: AbortSignal) => Promise<void>} act
   */
  action(label, act) {
    return button(label, () => {
      fill(this.actionError);
      act(this.signal)
        .then(() => this.load(), (error) => fill(this.actionError, errorNotice(error)));
    });
  }

  filters() {
    const options = filterOptions(this.catalog);
    /** @type {(name: string, label: string) => Node} */
    const filter = (name, label) => {
      const onchange = () => this.change({ [name]: control.value });
      const control = select({ "aria-label": label, onchange }, options[name], this.state[name]);
      return control;
    };
    return element("div", { class: "toolbar", role: "search" }, this.searchBox(),
      filter("op", "Operator"), filter("platform", "Chip"), filter("finding", "Findings"));
  }

  searchBox() {
    let timer = 0;
    const search = () => {
      // Shapes are pasted as "[8, 64]", and a signature has "[8,64]".
      const q = box.value.trim().replace(/,\s+(?=[-\d])/g, ",");
      this.change({ q }, { replace: this.isTyping });
      this.isTyping = q !== "";
    };
    const oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(search, TYPING_MILLISECONDS);
    };
    this.signal.addEventListener("abort", () => clearTimeout(timer));
    const box = element("input", {
      type: "search", "aria-label": "Search", value: this.state.q, oninput,
      placeholder: "Search, such as RmsNorm bf16[4096, or wrong_scale",
    });
    return box;
  }

  /**
   * @param {Record<string, string>} changes
   * @param {{replace?: boolean}} [history]
   */
  change(changes, history) {
    Object.assign(this.state, { offset: "" }, changes);
    remember(link("cache", this.state), history);
    this.isTyping = false;
    fill(this.ignored);
    return this.load();
  }

  /** @param {number} step */
  async turnPage(step) {
    const offset = Number(this.state.offset) + step * PAGE_ROWS;
    await this.change({ offset: offset > 0 ? String(offset) : "" });
    this.node.scrollIntoView();
  }

  /** False if a later load overtook this one or, with `gently`, the user is in the table. */
  async load({ gently = false } = {}) {
    const ticket = gently ? this.latestLoad : ++this.latestLoad;
    const query = new URLSearchParams({ ...this.state, limit: String(PAGE_ROWS) });
    try {
      const page = await get(`v1/cache?${query}`, this.signal);
      if (ticket !== this.latestLoad || (gently && this.table.isInUse())) {
        return false;
      }
      this.show(page);
    } catch (error) {
      fill(this.error, errorNotice(error));
    }
    return true;
  }

  /** @param {CachePage} page */
  show(page) {
    const offset = Number(this.state.offset);
    const end = offset + page.items.length;
    if (offset > 0 && offset >= page.matches) {
      this.change({}, { replace: true });
      return;
    }
    fill(this.error);
    this.table.show(page.items);
    this.showWhyEmpty(page);
    setText(this.range,
      end > offset ? `${count(offset + 1)}–${count(end)} of ${count(page.matches)}` : "");
    this.previous.disabled = offset === 0;
    this.next.disabled = end >= page.matches;
  }

  /** @param {CachePage} page */
  showWhyEmpty({ capacity, entries, matches }) {
    const isEmpty = capacity > 0 && entries === 0;
    const reason =
      (capacity === 0 && "The cache is off: the daemon runs with --cache-entries 0.") ||
      (isEmpty && "The cache is empty. Tilings appear here as the daemon answers requests.") ||
      (matches === 0 ? "No cached tiling matches." : "");
    if (reason !== this.emptyReason) {
      this.emptyReason = reason;
      const examples = this.catalog.ops.map(({ example }) => stringify(example));
      fill(this.empty, reason && element("p", {}, reason), isEmpty && [
        element("a", { class: "button primary", href: link("try") }, "Try a request"),
        this.action("Load the operators' examples", (signal) => tile(examples, signal))]);
    }
  }
}

/** @type {View} */
export async function showCache(root, query, signal) {
  const totals = statsPanel();
  const listing = new Listing(query, await loadCatalog(signal), signal);
  fill(root, element("h1", { class: "unseen" }, "Cache"), totals.node, listing.node);
  let listed = { totals: "", time: -Infinity, started: NaN };
  for (;;) {
    const stats = await readStats(signal);
    totals.update(stats);
    const now = { totals: stringify(stats), time: performance.now(), started: stats.started };
    const isStale = now.totals !== listed.totals;
    // The rows of an earlier daemon lead nowhere, so they go at once.
    const isSameDaemon = now.started === listed.started;
    const isHeld = isStale && isSameDaemon && listing.table.isInUse();
    const isDue = !isSameDaemon ||
      now.time - listed.time >= stats.entries / LISTED_ENTRIES_PER_MILLISECOND;
    listing.held.hidden = !isHeld;
    if (isStale && isDue && !isHeld && (await listing.load({ gently: isSameDaemon }))) {
      restoreScroll();
      listed = now;
    }
    await pause(POLL_MILLISECONDS);
  }
}
