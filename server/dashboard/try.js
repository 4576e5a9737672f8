// The Try view: a request to tile or sweep, or a dump to decode, with the result below.
import { errorNotice, explain, loadCatalog, post, Refusal, tile } from "./api.js";
import { clearRefusal, showRefusal } from "./controls.js";
import { element, fill } from "./dom.js";
import { parseExactly, prettify, stringify } from "./json.js";
import { link, remember } from "./links.js";
import { byGroup } from "./operators.js";
import { planCards } from "./plan_cards.js";
import { decodedCard, dumpForm } from "./try_decode.js";
import { RequestEditor } from "./try_editor.js";
import { chipNameOf, exampleOn } from "./try_examples.js";
import { sweep, sweepCard } from "./try_sweep.js";

/**
 * @param {URLSearchParams} query
 * @param {Catalog} catalog
 */
function startingText(query, { ops, chips }) {
  const text = query.get("request") ?? query.get("draft");
  if (text === null) {
    const op = ops.find(({ name }) => name === query.get("op")) ?? byGroup(ops)[0][1][0];
    return prettify(exampleOn(op, query.get("platform") ?? undefined, chips));
  }
  try {
    return prettify(parseExactly(text));
  } catch {
    return text; // to be refused, with the reason
  }
}

/**
 * @param {RequestEditor} editor
 * @param {AbortSignal} signal
 */
async function tileOrSweep(editor, signal) {
  const text = editor.textToSend();
  const request = editor.parse();
  if (request.sweep) {
    return sweepCard(await sweep(text, request, signal), request, editor.catalog);
  }
  await tile([text], signal);
  // Left to its own default, the explanation would be of the vendor's plan.
  const tiled = { ...request, policy: request.policy ?? "repair" };
  return element("div", { class: "plans" }, element("div", { class: "plan" },
    planCards(await explain(tiled, signal), tiled, editor.catalog)));
}

/** @type {View} */
export async function showTry(root, query, signal) {
  const catalog = await loadCatalog(signal);
  const result = element("div");
  let attempt = new AbortController();
  signal.addEventListener("abort", () => attempt.abort());

  /**
   * @param {(signal: AbortSignal) => Promise<Node>} produce
   * @param {Record<string, string>} [state] what the URL needs beside the request
   */
  async function run(produce, state, { replace = false } = {}) {
    attempt.abort();
    const own = (attempt = new AbortController());
    clearRefusal(root);
    result.ariaBusy = "true";
    result.className = "";
    try {
      editor.textToSend();
      remember(link("try", { request: stringify(editor.parse()), ...state }), { replace });
      recorded = editor.json.value;
      fill(result, await produce(own.signal));
      result.querySelector(".card")?.scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (own.signal.aborted) {
        return;
      }
      fill(result, !(error instanceof Refusal) && errorNotice(error));
      if (error instanceof Refusal) {
        showRefusal(root, error.problem);
      }
    }
    result.ariaBusy = null;
  }

  const submit = (history = {}) => run((own) => tileOrSweep(editor, own), {}, history);
  const decode = (history = {}) => run(async (own) => {
    const body = dump.body(editor.parse());
    return decodedCard(await post("v1/decode", stringify(body), own), body);
  }, dump.state(), history);

  /** So that Back leads to a request that was edited and never submitted. */
  function recordDraft() {
    if (editor.json.value !== recorded) {
      recorded = editor.json.value;
      remember(link("try", { draft: recorded }), { replace: !location.hash.includes("request=") });
    }
  }

  /** @param {Operator} op */
  function chooseOp(op) {
    attempt.abort();
    result.ariaBusy = null;
    fill(result);
    recordDraft();
    const { platform = chip.wanted } = editor.request;
    chip.wanted = platform === chip.standIn ? chip.wanted : platform;
    const name = chipNameOf(chip.wanted);
    const isLacking = op.needs_platform &&
      catalog.chips.some((each) => each.name === name && !each.ops.includes(op.name));
    const example = exampleOn(op, isLacking ? undefined : chip.wanted, catalog.chips);
    chip.standIn = isLacking ? example.platform : undefined;
    editor.load(prettify(example), isLacking
      ? `${op.name} has no tiling for ${name}, so this example is for ${chip.standIn}.` : "");
    recorded = editor.json.value;
    remember(link("try", { op: op.name, platform: chipNameOf(example.platform) }));
  }

  /** @type {{wanted?: Json, standIn?: Json}} the user's chip, and one that replaces it for now */
  const chip = {};
  const editor = new RequestEditor(catalog, submit, chooseOp);
  const dump = dumpForm(query, decode);
  editor.load(startingText(query, catalog));
  /** The JSON that the address stands for. */
  let recorded = editor.json.value;
  root.addEventListener("input", ({ target }) =>
    editor.picker.node.contains(/** @type {Node} */ (target)) || result.classList.add("outdated"));
  addEventListener("click", ({ target }) =>
    /** @type {Element} */ (target).closest("a") && recordDraft(), { signal });
  fill(root, element("h1", { class: "unseen" }, "Try"), editor.node, dump.node, result);
  if (query.has("request")) {
    await (query.has("encoding") ? decode : submit)({ replace: true });
  }
}
