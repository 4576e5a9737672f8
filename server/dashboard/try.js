// The Try view: a request to tile or sweep, or a dump to decode, with the result below.
import { errorNotice, explain, loadCatalog, post, Refusal, tile } from "./api.js";
import { clearRefusal, showRefusal } from "./controls.js";
import { element, fill } from "./dom.js";
import { parseExactly, prettify, stringify } from "./json.js";
import { link, remember } from "./links.js";
import { planCards } from "./plan_cards.js";
import { decodedCard, dumpForm } from "./try_decode.js";
import { RequestEditor } from "./try_editor.js";
import { sweepCard } from "./try_sweep.js";

/**
 * @param {URLSearchParams} query
 * @param {Catalog} catalog
 */
function startingText(query, { ops }) {
  const text = query.get("request");
  if (text === null) {
    const { example } = ops.find(({ name }) => name === query.get("op")) ?? ops[0];
    return prettify({ ...example, platform: query.get("platform") ?? example.platform });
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
    return sweepCard(await post("v1/sweep", text, signal), request, editor.catalog);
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

  /** @param {Operator} op */
  function chooseOp(op) {
    attempt.abort();
    result.ariaBusy = null;
    fill(result);
    editor.load(prettify(op.example));
    remember(link("try", { op: op.name }));
  }

  const editor = new RequestEditor(catalog, submit, chooseOp);
  const dump = dumpForm(query, decode);
  root.addEventListener("input", () => result.classList.add("outdated"));
  editor.load(startingText(query, catalog));
  fill(root, element("h1", { class: "unseen" }, "Try"), editor.node, dump.node, result);
  if (query.has("request")) {
    await (query.has("encoding") ? decode : submit)({ replace: true });
  }
}
