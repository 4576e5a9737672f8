// Reaches the daemon. While it is down or wants a token, a banner says so and calls wait, so every
// view recovers without code of its own.
import { element, fill, notice } from "./dom.js";

/** @typedef {{ok: boolean, status: number, type: string, text: string}} Reply */

/**
 * @typedef {object} Options
 * @property {string} [method]
 * @property {string | Blob} [body]
 * @property {AbortSignal} [signal]
 * @property {string} [failure] the call is made now or never; this is the error if it fails
 * @property {(share: number) => void} [onupload] hears how much of the body has been sent
 */

const RETRY_MILLISECONDS = 1500;
const SILENCE_MILLISECONDS = 5000;
const TOKEN_KEY = "tilingd-token";
/** The daemon is overloaded, or a proxy cannot reach it. */
const UNAVAILABLE = [502, 503, 504];

const banner = /** @type {HTMLElement} */ (document.getElementById("banner"));
const tokens = new EventTarget();
let bannerKind = "";
/** @type {Promise<unknown> | undefined} */
let probe;

export const storedToken = () => sessionStorage.getItem(TOKEN_KEY);

/**
 * @param {EventTarget} target
 * @param {string} type
 */
const nextEvent = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

/**
 * Waits that long, and then for as long as the tab is hidden.
 * @param {number} milliseconds
 */
export async function pause(milliseconds) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  while (document.hidden) {
    await nextEvent(document, "visibilitychange");
  }
}

/**
 * A banner that is already there stays, with whatever the user has typed into it.
 * @param {string} kind
 * @param {Node} [content]
 */
function showBanner(kind, content) {
  if (kind !== bannerKind) {
    bannerKind = kind;
    fill(banner, content);
    banner.querySelector("input")?.focus();
  }
}

/** @param {boolean} wasRefused */
function tokenForm(wasRefused) {
  const input = element("input", {
    type: "password", required: true, autocomplete: "off",
    pattern: "\\s*([Bb]earer +)?[!-~]+\\s*", title: "Printable ASCII, without blanks",
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    sessionStorage.setItem(TOKEN_KEY, input.value.trim().replace(/^bearer +/i, ""));
    showBanner("");
    tokens.dispatchEvent(new Event("change"));
  };
  return notice("warning", element("form", { class: "toolbar", onsubmit },
    element("strong", {}, `The daemon ${wasRefused ? "refused that" : "wants a"} token.`),
    element("label", {}, "Token from its --token-file ", input),
    element("button", { class: "primary" }, "Connect")));
}

/** @param {number} [status] */
function showUnavailable(status) {
  const cause = status ? `is unavailable (HTTP ${status})` : "does not answer";
  showBanner(cause, notice("bad", element("strong", {}, `The daemon ${cause}.`),
    " What you see may be out of date. Trying again…"));
  // The user may leave the view whose call failed, and then only this notices the recovery.
  probe ??= pause(RETRY_MILLISECONDS)
    .then(() => send("metrics", {}))
    .finally(() => (probe = undefined));
}

/**
 * Not with fetch, which tells nothing of how far a body has been sent.
 * @param {string} path
 * @param {Options} options
 * @param {string | null} token
 * @returns {Promise<Reply | undefined>} nothing if the connection failed
 */
async function sendOnce(path, { method = "GET", body, signal, failure, onupload }, token) {
  signal?.throwIfAborted();
  const call = new XMLHttpRequest();
  const abort = () => call.abort();
  call.open(method, path);
  call.setRequestHeader("Cache-Control", "no-cache");
  if (token !== null) {
    call.setRequestHeader("Authorization", `Bearer ${token}`);
  }
  // A machine that has vanished does not even refuse. A long sweep sends its headers at once, but
  // a file takes as long as it is large.
  const silence = setTimeout(() => {
    if (call.readyState < call.HEADERS_RECEIVED && !onupload) {
      (failure ? abort : showUnavailable)();
    }
  }, SILENCE_MILLISECONDS);
  if (onupload) {
    call.upload.onprogress = ({ loaded, total }) => onupload(loaded / total);
  }
  signal?.addEventListener("abort", abort);
  call.send(body);
  await nextEvent(call, "loadend");
  clearTimeout(silence);
  signal?.removeEventListener("abort", abort);
  const { status, responseText: text } = call;
  const type = call.getResponseHeader("Content-Type") ?? "";
  return status === 0 ? undefined : { ok: status < 300, status, type, text };
}

/**
 * Paths are relative, so that a proxy may serve the daemon below a prefix.
 * @param {string} path
 * @param {Options} options
 * @returns {Promise<Reply>}
 */
export async function send(path, options) {
  if (options.failure && bannerKind !== "") {
    throw new Error(`Nothing was done, since the daemon ${bannerKind}.`);
  }
  for (;;) {
    const token = storedToken();
    const reply = await sendOnce(path, options, token);
    options.signal?.throwIfAborted();
    if (reply === undefined || UNAVAILABLE.includes(reply.status)) {
      showUnavailable(reply?.status);
      if (options.failure) {
        throw new Error(options.failure);
      }
      await pause(RETRY_MILLISECONDS);
    } else if (reply.status !== 401) {
      showBanner("");
      return reply;
    } else if (token === storedToken()) {
      showBanner("wants a token", tokenForm(token !== null));
      if (options.failure) {
        throw new Error("Nothing was done, since the daemon wants a token.");
      }
      await nextEvent(tokens, "change");
    }
  }
}
