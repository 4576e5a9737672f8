// Shows the view that the URL names.
import { errorNotice } from "./api.js";
import { showCache } from "./cache.js";
import { element, fill, notice } from "./dom.js";
import { awaitScroll, currentPlace, keepScroll, restoreScroll } from "./links.js";
import { showModels } from "./models.js";
import { showPlan } from "./plan.js";
import { showPlatforms } from "./platforms.js";
import { showTry } from "./try.js";

/** @type {Map<string, {title: string, show: View}>} */
const VIEWS = new Map([
  ["cache", { title: "Cache", show: showCache }],
  ["models", { title: "Models", show: showModels }],
  ["plan", { title: "Plan", show: showPlan }],
  ["try", { title: "Try", show: showTry }],
  ["platforms", { title: "Platforms", show: showPlatforms }],
]);

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let visit = new AbortController();

async function showCurrentPlace() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const { view, query } = currentPlace();
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.getAttribute("href") === `#/${view}` ? "page" : null;
  }
  const known = VIEWS.get(view);
  document.title = `${known?.title ?? "Not found"} · tilingd`;
  const root = element("div", { class: "stack" },
    !known && notice("bad", `There is no view "${view}". Choose one above.`));
  awaitScroll();
  fill(main, root);
  scrollTo(0, 0);
  try {
    await known?.show(root, query, signal);
  } catch (error) {
    if (!signal.aborted) {
      root.prepend(errorNotice(error));
    }
  }
  if (!signal.aborted) {
    restoreScroll();
  }
}

/** Not through api.js: /healthz needs no token, so its answer must not dismiss the token form. */
async function showVersion() {
  const { version, reference } = await fetch("healthz")
    .then((response) => response.json())
    .catch(() => ({}));
  const label = /** @type {HTMLElement} */ (document.getElementById("version"));
  fill(label, version && `${version} · matches ${reference}`);
}

history.scrollRestoration = "manual";
addEventListener("scrollend", keepScroll, { capture: true });
addEventListener("click", keepScroll, { capture: true });
addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  showCurrentPlace();
});
showCurrentPlace();
showVersion();
