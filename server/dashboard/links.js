// A view's whole state is in the URL's fragment, "#/view?query", which never reaches a server.
import { stringify } from "./json.js";

/**
 * @param {string} view
 * @param {Record<string, string>} query empty values are left out
 */
export function link(view, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${view}${text && "?"}${text}`;
}

/** @param {JsonObject} request */
export const planLink = (request, repair = false) =>
  link("plan", { request: stringify(request), repair: repair ? "1" : "" });

/**
 * Records a state that the view already shows.
 * @param {string} target
 */
export function remember(target, { replace = false } = {}) {
  if (target !== location.hash) {
    history[replace ? "replaceState" : "pushState"](null, "", target);
  }
}

/** On Back the browser scrolls before a view has its content, so the view must do it again. */
export const rememberScroll = () => history.replaceState({ scrollY }, "");

export function restoreScroll() {
  if (history.state) {
    scrollTo(0, history.state.scrollY);
    history.replaceState(null, "");
  }
}

export function currentPlace() {
  const [, view = "", query = ""] = /^#\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "cache", query: new URLSearchParams(query) };
}
