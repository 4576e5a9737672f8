// The Plan view: one plan and, on request, its repair beside it.
import { errorNotice, explain, get, loadCatalog } from "./api.js";
import { button, card, element, fill, muted } from "./dom.js";
import { plain, readSignature } from "./format.js";
import { isObject, parseExactly, stringify } from "./json.js";
import { link, planLink, remember } from "./links.js";
import { planCards } from "./plan_cards.js";

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<JsonObject>}
 */
async function findRequest(query, signal) {
  const id = query.get("id") ?? "";
  if (/^[0-9a-f]{16}$/i.test(id)) {
    const { request } = await get(`v1/cache/${id}`, signal);
    // Unlike the id, the request outlives the entry.
    remember(planLink(request), { replace: true });
    return request;
  }
  try {
    const request = parseExactly(query.get("request") ?? "");
    return isObject(request) ? request : {};
  } catch (cause) {
    throw new Error("This link has no whole request. Was it cut short?", { cause });
  }
}

/** @param {JsonObject} request */
const editLink = (request) =>
  element("a", { class: "button", href: link("try", { request: stringify(request) }) },
    "Edit in Try");

/**
 * @param {Plan} plan
 * @param {JsonObject} request
 */
function heading(plan, request) {
  const { chip, tensors, attrs } = readSignature(plan);
  return element("div", { class: "page-head" },
    element("h1", {}, plan.op, chip && muted(` on ${chip}`),
      Boolean(request.name) && muted(` · ${plain(request.name)}`)),
    editLink(request),
    element("p", { class: "mono" }, tensors && `${tensors} `, muted(attrs)));
}

/** @type {View} */
export async function showPlan(root, query, signal) {
  const found = await findRequest(query, signal);
  // It is named, since the curl line and Try would take "repair".
  const request = { ...found, policy: found.policy ?? "reference" };
  const [plan, catalog] = await Promise.all([explain(request, signal), loadCatalog(signal)])
    .catch((error) => {
      fill(root, element("div", {}, editLink(request)));
      throw error;
    });
  const repair = button("", async () => {
    const wanted = repair.ariaExpanded !== "true";
    remember(planLink(request, wanted));
    await showRepair(wanted);
    // On a narrow screen, it is below.
    repaired.querySelector("h2")?.scrollIntoView({ block: "nearest" });
  }, { class: "primary" });
  const reference = element("div", { class: "plan" },
    planCards(plan, request, catalog, { repair }));
  const repaired = element("div", { class: "plan" });

  /** @param {boolean} wanted */
  async function showRepair(wanted) {
    repair.ariaExpanded = String(wanted);
    repair.textContent = wanted ? "Hide the repaired plan" : "Show the repaired plan";
    const mended = { ...request, policy: "repair" };
    const cards = wanted && await explain(mended, signal).then(
      (answer) => planCards(answer, mended, catalog, { earlier: plan }),
      (error) => card("Repaired plan", null, errorNotice(error)));
    fill(repaired, repair.ariaExpanded === "true" && cards);
  }

  document.title = `${plan.op} · tilingd`;
  fill(root, heading(plan, request), element("div", { class: "plans" }, reference, repaired));
  await showRepair(query.has("repair") && Boolean(plan.findings?.length));
}
