// The file of a report: how it is chosen, and which route reads it.
import { field } from "./controls.js";
import { button, card, element, muted } from "./dom.js";

/** @typedef {"model" | "profile" | "log"} Kind the name of the route that reads it */
/** @typedef {{name: string, content: Blob}} Source */

/** @type {Record<Kind, string>} */
export const KINDS = { model: "a config.json", profile: "a profiler's CSV", log: "a log" };

const GLIMPSE_BYTES = 4096;

/**
 * Pasted text has no name, and a name may mislead, so a glimpse decides. The user can overrule it.
 * @param {Source} source
 * @returns {Promise<Kind>}
 */
export async function guessKind({ name, content }) {
  const start = (await content.slice(0, GLIMPSE_BYTES).text()).trimStart();
  if (/\.json$/i.test(name) || (/^\{/.test(start) && !/\.log$/i.test(name))) {
    return "model";
  }
  return /\.[ct]sv$/i.test(name) || /^.*Duration ?\(us\)/i.test(start) ? "profile" : "log";
}

/** @type {(text: string) => Source} */
const pasted = (text) => ({ name: "Pasted text", content: new Blob([text]) });

/**
 * Takes what is dropped or pasted anywhere on the page, and returns a button to choose a file.
 * @param {(sources: Source[]) => void} take
 * @param {AbortSignal} signal
 */
export function fileChooser(take, signal) {
  const takeFiles = (/** @type {FileList | null} */ files) =>
    take([...files ?? []].map((file) => ({ name: file.name, content: file })));

  /** @type {(event: Event, data: DataTransfer | null) => void} */
  function receive(event, data) {
    const isForAControl = /** @type {Element} */ (event.target).closest?.("input, textarea");
    const text = data?.getData("text/plain");
    if (data?.files.length) {
      event.preventDefault();
      takeFiles(data.files);
    } else if (text && !isForAControl && !data?.types.includes("text/uri-list")) {
      event.preventDefault();
      take([pasted(text)]);
    }
  }

  addEventListener("paste", (event) => receive(event, event.clipboardData), { signal });
  addEventListener("drop", (event) => receive(event, event.dataTransfer), { signal });
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  const input = element("input", { type: "file", hidden: true, onchange: () => {
    takeFiles(input.files);
    input.value = ""; // or the same file, once edited, could not be chosen again
  } });
  return [button("Choose a file", () => input.click()), input];
}

/**
 * @param {HTMLElement[]} chooser
 * @param {(sources: Source[]) => void} take
 * @param {() => void} showExample
 */
export function invitation(chooser, take, showExample) {
  const text = element("textarea", { rows: 4, spellcheck: "false" });
  const offers = [
    ["A model's config.json", "The kernels that vllm-ascend launches in one step, with their " +
      "faults and their utilisation. It needs no weights and no NPU."],
    ["A profiler's CSV", "kernel_details.csv or op_summary_*.csv: the kernels of a real run by " +
      "time, each beside its plan."],
    ["The log of a failed run", "A traceback or a plog file: which kernel failed, and how its " +
      "tiling data compares with the plan."],
  ];
  chooser[0].classList.add("primary");
  return card("Examine a model, a run or a failure", null,
    element("div", { class: "offers" }, offers.map(([title, words]) =>
      element("div", {}, element("strong", {}, title), element("p", {}, muted(words))))),
    element("div", { class: "empty drop" },
      element("p", {}, "Drop a file here, or paste its text. It goes only to this daemon."),
      chooser, button("Show an example: Qwen3-14B", showExample)),
    element("details", {}, element("summary", {}, "Paste into a box"),
      element("div", { class: "stack" }, field("Text of the file", "/text", text),
        element("div", {}, button("Read this text", () => take([pasted(text.value)]))))));
}
