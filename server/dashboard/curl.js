// "Copy as curl".
import { storedToken } from "./connection.js";
import { button, element } from "./dom.js";
import { stringify } from "./json.js";

/** @param {string} word */
const quoteForShell = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * JSON may hold DEL as it is, but a terminal obeys it: pasted, it could erase the opening quote.
 * @param {string} json
 */
const escapeControls = (json) =>
  json.replace(/\p{Cc}/gu, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * @param {string} path
 * @param {JsonObject} request
 */
function curlLine(path, request) {
  const url = new URL(path, location.href);
  url.username = url.password = "";
  const authorization = storedToken() === null ? "" : `-H "Authorization: Bearer $TILINGD_TOKEN" `;
  const body = escapeControls(stringify(request));
  return `curl ${authorization}${quoteForShell(url.href)} -d ${quoteForShell(body)}`;
}

/**
 * The button also shows the line, selected: browsers give no clipboard to a page that came over
 * plain HTTP from another machine.
 * @param {string} path
 * @param {JsonObject} request
 */
export function curlCopier(path, request) {
  const line = element("pre", { class: "command", hidden: true });
  const status = element("span", { class: "muted", role: "status" });
  async function copy() {
    line.textContent = curlLine(path, request);
    line.hidden = false;
    getSelection()?.selectAllChildren(line);
    try {
      await navigator.clipboard.writeText(line.textContent);
      status.textContent = "Copied";
    } catch {
      status.textContent = "Copy the selected line";
    }
  }
  return { controls: [status, button("Copy as curl", copy)], line };
}
