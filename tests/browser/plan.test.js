import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { eventuallyReads, OVERRUN, quant, suite, viewOf } from "./harness.js";

const width = async (locator) => (await locator.boundingBox()).width;

suite("The Plan view", (test) => {
  test("shows an overrun, and its repair beside it", async ({ daemon, page, open }) => {
    const request = { ...OVERRUN, policy: "reference" };
    await daemon.fill([request]);
    const [{ used, capacity }] = (await daemon.call("/v1/explain", request)).explain.memory;
    const excess = used - capacity;
    await open();
    await page.getByRole("cell", { name: OVERRUN.platform }).click();
    const [reference, repaired] = [0, 1].map((index) => page.locator(".plan").nth(index));
    await reference.getByText(`Overrun by ${excess.toLocaleString("en-US")} bytes`).waitFor();
    const share = await width(reference.locator(".overrun")) /
      await width(reference.locator(".memory-bar"));
    assert.ok(Math.abs(share - excess / used) < 0.001, `the overrun has ${share} of the bar`);

    await page.getByRole("button", { name: "Show the repaired plan" }).click();
    await repaired.getByText("Repaired: ub_overflow").waitFor();
    assert.equal(await repaired.locator(".overrun").count(), 0);
    assert.match(await repaired.locator("td:has(mark)").first().innerText(), /was \d/);
    const [left, right] = [await reference.boundingBox(), await repaired.boundingBox()];
    assert.ok(left.y === right.y && left.x + left.width <= right.x);

    await fetch(`${daemon.url}/v1/cache`, { method: "DELETE" });
    await page.reload();
    await repaired.getByText("Repaired: ub_overflow").waitFor();
    await page.goBack();
    await page.getByRole("button", { name: "Show the repaired plan" }).waitFor();
    await page.goBack();
    await page.getByText("The cache is empty").waitFor();
  });

  test("shows the vendor's plan for a link without a policy", async ({ page, open }) => {
    await open(viewOf("plan", OVERRUN));
    await page.getByRole("button", { name: "Copy as curl" }).click();
    assert.match(await page.locator(".command").innerText(), /"policy":"reference"/);
    assert.equal(await page.locator(".overrun").count(), 1);
  });

  test("marks an output that is never written", async ({ page, open }) => {
    const [x, gamma] = quant(8).inputs;
    const request = { op: "AddRmsNorm", platform: "Ascend310P3", inputs: [x, x, gamma] };
    await open(viewOf("plan", request));
    await page.getByText("float32[8,1] (never written)").waitFor();
  });

  test("draws idle cores, and links fields and bytes", async ({ page, open }) => {
    const platform = { base: "Ascend910B2", vector_cores: 40 };
    await open(viewOf("plan", quant(37, 5120, platform)));
    await page.getByText("37 busy, 3 idle").waitFor();
    await page.getByText("16777216 bytes", { exact: true }).waitFor();
    assert.equal(await page.locator(".core-chart .idle").count(), 3);
    await page.locator(".core-chart .busy").nth(5).hover();
    await page.getByText("Core 5: 5,120 elements in 1 pass").waitFor();

    await page.locator(".hex .first").first().hover();
    assert.match(await page.locator("tr.marked").innerText(), /numCore\s+uint32\s+37/);
    await page.mouse.move(0, 0);
    await page.getByRole("row", { name: "dim1" }).focus();
    const bytes = await page.locator(".hex .marked").allTextContents();
    assert.equal(bytes.join(""), "0014000000000000");
  });

  test("leads with the verdict, and shows cube cores and work", async ({ daemon, page, open }) => {
    const { example } = await daemon.call("/v1/ops/FusedInferAttentionScore");
    const { cube_cores: cores } = await daemon.call(`/v1/platforms/${example.platform}`);
    const { explain } = await daemon.call("/v1/explain", example);
    await open(viewOf("plan", example));
    await eventuallyReads(page.getByLabel("Reference plan"),
      /curl\s+No findings\s+Chip\s+Ascend910B3\s+Policy\s+reference/);
    const sentences = await page.locator(".summary li").allTextContents();
    assert.ok(sentences.length > 2);
    assert.equal(sentences.join(" "), explain.summary);
    assert.deepEqual(await page.locator(".memory figcaption strong").allTextContents(),
      ["UB", "L1", "L0A", "L0B", "L0C"]);

    const bars = page.getByLabel("Work per cube core").locator(".core-chart > div > div");
    const heights = await bars.evaluateAll((all) => all.map((bar) => parseFloat(bar.style.height)));
    const most = Math.max(...explain.cores.map(({ work }) => work));
    assert.equal(heights.length, cores);
    explain.cores.forEach(({ work }, core) =>
      assert.ok(Math.abs(heights[core] - (100 * work) / most) < 0.01));

    const folded = page.locator(".panes details").first();
    const length = Number(/(\d+) in all$/.exec(await folded.innerText())[1]);
    await folded.locator("summary").click();
    assert.equal((await folded.innerText()).split("\n").at(-1).split(", ").length, length);
  });

  test("keeps every digit of a 64-bit field", async ({ daemon, page, open }) => {
    const { tiling_data: hex } = await daemon.call("/v1/tile", quant(8));
    const dump = `${hex.slice(0, 32)}0100000000002000${hex.slice(48)}`;
    await open(`${viewOf("try", quant(8))}&encoding=hex&key=0&dump=${dump}`);
    await page.getByText(String(2n ** 53n + 1n), { exact: true }).waitFor();
  });

  test("shows markup as text, and copies a curl line that works", async ({ page, open }) => {
    const name = `<img src=x onerror="alert(1)"> it's $HOME \`id\` \x7f\x9b é`;
    await open(viewOf("plan", { ...quant(8), name }));
    assert.ok((await page.locator("h1").innerText()).endsWith(name));
    assert.equal(await page.locator("main img").count(), 0);

    await page.getByRole("button", { name: "Copy as curl" }).click();
    await page.getByText("Copied").waitFor();
    const line = await page.evaluate(() => navigator.clipboard.readText());
    assert.doesNotMatch(line, /\p{Cc}/u);
    const shell = (command) => execFileSync("sh", ["-c", command], { stdio: "pipe" });
    assert.equal(JSON.parse(shell(line)).fields.dim0, 8);
    assert.equal(JSON.parse(shell(`curl() { printf %s "$3"; }; ${line}`)).name, name);
  }, { permissions: ["clipboard-read", "clipboard-write"] });

  test("says what is wrong with a link", async ({ page, open }) => {
    for (const [hash, expected] of [
      ["#/plan?id=0123456789abcdef", /may have been evicted/],
      [viewOf("plan", quant(8)).slice(0, -9), /cut short/],
      ["#/nowhere", /no view "nowhere"/],
      ["#/plan?id=export", /cut short/],
      [viewOf("plan", { ...quant(8), op: "<b>x</b>" }), /unknown_op[^]*<b>x<\/b>/],
    ]) {
      await open(hash);
      await eventuallyReads(page.locator(".notice.bad"), expected);
    }
    await page.getByRole("link", { name: "Edit in Try" }).click();
    await eventuallyReads(page.locator("#refusal"), /unknown_op/);
  }, { expectedErrors: /status of (404|422)/ });
});
