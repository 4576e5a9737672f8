// The Models view: the daemon's report on a config.json, a profiler's CSV or a log.
import { errorNotice, fetchText, loadCatalog } from "./api.js";
import { card, element, fill, muted, notice, setText } from "./dom.js";
import { bytes, percent } from "./format.js";
import { parseExactly } from "./json.js";
import { link, remember } from "./links.js";
import { configReport, curvesCard, SAMPLED_TOKENS } from "./models_config.js";
import { fileChooser, guessKind, invitation, KINDS } from "./models_file.js";
import { logReport } from "./models_log.js";
import { optionFields, parametersOf } from "./models_options.js";
import { profileReport } from "./models_profile.js";

/** @typedef {import("./models_file.js").Source} Source */
/** @typedef {import("./models_file.js").Kind} Kind */

/** The daemon closes the connection on more, which a browser cannot tell from an outage. */
const MOST_BYTES = { model: 2 ** 20, profile: 2 ** 26, log: 2 ** 26 };
/** A config of this size stands in the address, so that its report can be shared. */
const MOST_LINKED_BYTES = 16384;
const MOST_LISTED_KERNELS = "5000";
const FIRST_CHIP = "Ascend910B3";
const EXAMPLE = {
  name: "qwen3-14b.json",
  options: { platform: FIRST_CHIP, quant: "w8a8_dynamic", tokens: "21" },
};
const RENDERERS = { model: configReport, profile: profileReport, log: logReport };

/** @type {Map<string, Blob>} files that no address can hold, for as long as the page is open */
const files = new Map();
/** Back from a plan must not send a large file again. */
let latest = { key: "", report: undefined };

/**
 * @param {Source} source
 * @param {Record<string, string>} options in case it is a config
 */
async function openSource(source, options) {
  const { name, content } = source;
  const kind = await guessKind(source);
  const state = { kind, name, ...(kind === "model" ? options : {}) };
  if (kind === "model" && content.size > 0 && content.size <= MOST_LINKED_BYTES) {
    location.hash = link("models", { ...state, text: await content.text() });
  } else {
    const file = String(performance.timeOrigin + performance.now());
    files.set(file, content);
    location.hash = link("models", { ...state, file });
  }
}

/** A bar that follows the upload, and then shows that the daemon is at work. */
function progressPanel() {
  const meter = element("progress", { "aria-label": "Progress" });
  const label = muted();
  /** @param {number} share */
  function show(share) {
    if (share < 1) {
      meter.value = share;
    } else {
      meter.removeAttribute("value");
    }
    setText(label, share < 1 ? `Sent ${percent(share)}` : "The daemon is reading it…");
  }
  return { node: element("div", { class: "toolbar progress" }, meter, label), show };
}

/** A file with its options, and the report for them. */
class Report {
  /**
   * @param {Kind} kind
   * @param {Blob} content
   * @param {Record<string, string>} state
   * @param {Parameter[]} parameters
   */
  constructor(kind, content, state, parameters) {
    this.kind = kind;
    this.content = content;
    this.state = state;
    this.parameters = parameters;
    this.progress = progressPanel();
    this.node = element("div", { class: "stack" });
    this.attempt = new AbortController();
  }

  /**
   * @param {Record<string, string>} changes to the user's options
   * @param {AbortSignal} signal
   */
  async ask(changes, signal) {
    const { kind, content: body, state } = this;
    if (body.size > MOST_BYTES[kind]) {
      throw new Error(`The daemon takes ${bytes(MOST_BYTES[kind])} of ${KINDS[kind]}, and this ` +
        `has ${bytes(body.size)}. "tilingctl profile" and "tilingctl log" read any size.`);
    }
    await body.slice(0, 1).text().catch((cause) => {
      throw new Error("This is a folder, or a file that has changed. Choose it again.", { cause });
    });
    const names = ["platform", ...this.parameters.map(({ name }) => name)];
    const options = Object.fromEntries(names.flatMap((name) =>
      (state[name] ? [[name, state[name]]] : [])));
    const path = `v1/${kind}?${new URLSearchParams({ ...options, ...changes })}`;
    return parseExactly(
      await fetchText(path, { method: "POST", body, signal, onupload: this.progress.show }));
  }

  async load() {
    this.attempt.abort();
    const { signal } = (this.attempt = new AbortController());
    const key = link("models", this.state);
    this.progress.node.hidden = false;
    this.node.ariaBusy = "true";
    try {
      const report = (key === latest.key && latest.report) ||
        await this.ask(this.kind === "profile" ? { limit: MOST_LISTED_KERNELS } : {}, signal);
      latest = { key, report };
      fill(this.node, RENDERERS[this.kind](report));
      this.node.ariaBusy = null;
      if (this.kind === "model") {
        this.node.append(await this.ask({ tokens: SAMPLED_TOKENS.join() }, signal).then(curvesCard,
          (error) => (signal.aborted ? "" : card("No curves", null, errorNotice(error)))));
      }
    } catch (error) {
      if (!signal.aborted) {
        fill(this.node, errorNotice(error));
      }
    }
    if (!signal.aborted) {
      this.progress.node.hidden = true;
      this.node.ariaBusy = null;
    }
  }
}

/** @type {View} */
export async function showModels(root, query, signal) {
  const state = Object.fromEntries(query);
  const content = state.text ? new Blob([state.text]) : files.get(state.file);
  const complaint = element("div", { role: "alert" }, state.file && !content &&
    notice("warning", `An address cannot hold a file. Choose ${state.name ?? "it"} again.`));
  const complain = (/** @type {unknown} */ error) => fill(complaint, errorNotice(error));
  const take = (/** @type {Source[]} */ sources) => (sources.length === 1
    ? openSource(sources[0], { platform: (state.kind === "model" && state.platform) || FIRST_CHIP })
      .catch(complain)
    : complain(new Error("Give one file at a time. tilingctl reads several together.")));
  const chooser = fileChooser(take, signal);
  const heading = element("h1", { class: "unseen" }, "Models");
  if (content === undefined) {
    const { name, options } = EXAMPLE;
    const showExample = () => fetchText(`ui/${name}`, { signal })
      .then((text) => openSource({ name, content: new Blob([text]) }, options))
      .catch(complain);
    fill(root, heading, complaint, invitation(chooser, take, showExample));
    return;
  }

  const kind = /** @type {Kind} */ (Object.hasOwn(KINDS, state.kind) ? state.kind : "model");
  const [{ chips }, parameters] =
    await Promise.all([loadCatalog(signal), parametersOf(kind, signal)]);
  const report = new Report(kind, content, state, parameters);
  signal.addEventListener("abort", () => report.attempt.abort());

  /** @type {(name: string, value: string) => void} */
  function change(name, value) {
    state[name] = value;
    if (name === "kind") {
      location.hash = link("models", { ...state, platform: value === "model" ? FIRST_CHIP : "" });
    } else {
      remember(link("models", state));
      report.load();
    }
  }

  fill(root, heading, complaint,
    card(state.name || "File", [report.progress.node, muted(bytes(content.size)), ...chooser],
      optionFields(kind, parameters, chips, state, change)),
    report.node);
  await report.load();
}
