// What a view shows is in the URL's fragment, "#/view?query", which never reaches a server. How the
// user left it, such as how far it was scrolled, is in the state of its step in the history.
import { stringify } from "./json.js";

/** @type {number[][] | undefined} where the page and its panes were, until that is restored */
let awaitedScroll;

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
 * Keeps a value for when Back or Forward leads to this step again.
 * @param {string} name
 * @param {unknown} value
 */
export const keep = (name, value) => history.replaceState({ ...history.state, [name]: value }, "");

/** @param {string} name */
export const kept = (name) => history.state?.[name];

const panes = () => [document.documentElement, ...document.querySelectorAll(".scroller")];

export function keepScroll() {
  if (awaitedScroll === undefined) {
    keep("scroll", panes().map((pane) => [pane.scrollLeft, pane.scrollTop]));
  }
}

/** The browser would scroll before the view has its content, so restoreScroll does it after. */
export function awaitScroll() {
  awaitedScroll = kept("scroll") ?? [];
}

export function restoreScroll() {
  const all = panes();
  awaitedScroll?.forEach(([left, top], index) => all[index]?.scrollTo(left, top));
  awaitedScroll = undefined;
}

/**
 * Records a state that the view already shows.
 * @param {string} target
 */
export function remember(target, { replace = false } = {}) {
  if (replace) {
    history.replaceState(history.state, "", target);
  } else if (target !== location.hash) {
    keepScroll();
    history.pushState(null, "", target);
  }
}

export function currentPlace() {
  const [, view = "", query = ""] = /^#\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "cache", query: new URLSearchParams(query) };
}
