import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import {
  column, dynamicQuant, eventually, eventuallyReads, OVERRUN, press, quant, scratchFile, suite,
  TOKEN, unaudited, withToken,
} from "./harness.js";

const rowCount = (page) => () => page.locator("tbody tr").count();
const findings = (page) => async () => (await column(page, 6)()).map((text) => text.trim());
const FAULTY = { ...OVERRUN, policy: "reference" };
const range = (length) => Array.from({ length }, (_, index) => index + 1);

/** Moves the page's clock on until it has polled the totals that many times. */
async function poll(page, times) {
  // A second at a time: racing ahead of a slow answer would raise the outage banner.
  for (let done = 0; done < times; done++) {
    await Promise.all([page.waitForResponse("**/metrics"), page.clock.fastForward(1000)]);
  }
}

suite("The Cache view", (test) => {
  test("shows a request sent with curl, and counts its hits", async ({ daemon, page, open }) => {
    await open();
    await page.getByText("The cache is empty").waitFor();
    const curl = ["-sf", `${daemon.url}/v1/tile`, "-d", JSON.stringify(quant(4096))];
    range(4).forEach(() => execFileSync("curl", curl));
    await eventually(() => page.locator("tbody td").allTextContents(), [
      "AscendQuantV2",
      "x=float16[4096,5120] scale=float16[5120] " +
        "sqrt_mode=false round_mode=round dst_type=2 axis=-1",
      "Ascend910B2", "per_channel", "48", "3", "–",
    ]);
    await eventuallyReads(page.getByLabel("Totals"),
      /Hit rate\s+75.0%\s+3 hits, 1 miss\s+Entries\s+1\s+of 65,536[^]*peak [1-9]/);
  });

  test("searches and filters, and Back undoes each step", async ({ daemon, page, open }) => {
    await daemon.fill([quant(8), quant(16), quant(8, 5120, "Ascend310P3"), FAULTY]);
    await open();
    await page.getByLabel("Search").fill(" [8, 5120]");
    await eventually(column(page, 2), ["Ascend310P3", "Ascend910B2"]);
    await page.getByLabel("Chip").selectOption("Ascend910B2");
    await eventually(column(page, 2), ["Ascend910B2"]);
    await page.getByLabel("Operator").selectOption("Transpose");
    await page.getByText("No cached tiling matches").waitFor();

    await page.goBack();
    await eventually(column(page, 2), ["Ascend910B2"]);
    assert.equal(await page.getByLabel("Search").inputValue(), "[8,5120]");
    await page.goBack();
    await page.goBack();
    await eventually(rowCount(page), 4);
    await page.getByLabel("Findings").selectOption("Has findings");
    await eventually(findings(page), ["ub_overflow"]);
  });

  test("counts repairs, and lists them", async ({ daemon, page, open }) => {
    await daemon.fill([OVERRUN, OVERRUN, FAULTY, quant(8)]);
    await open();
    await eventuallyReads(page.getByLabel("Totals"), /Repairs\s+2\s/);
    await page.getByLabel("Findings").selectOption("Repaired");
    await eventually(findings(page), ["repaired: ub_overflow"]);
    await page.getByRole("link", { name: "Transpose" }).click();
    await page.getByRole("link", { name: "Compare with the vendor's plan" }).waitFor();
  });

  test("finds the text that it shows", async ({ daemon, page, open }) => {
    const norm = (dtype, epsilon) => ({
      op: "RmsNorm", platform: "Ascend910B2", attrs: { epsilon },
      inputs: [{ shape: [8, 5120], dtype }, { shape: [5120], dtype }],
    });
    await daemon.fill([norm("bfloat16", 1e-5), norm("float16", 0.123456789), OVERRUN,
      { ...dynamicQuant(17408), policy: "reference" }]);
    await open();
    await eventually(rowCount(page), 4);
    const cells = await column(page, 1)();
    const flaws = await findings(page)();
    const [strategy] = (await column(page, 3)()).slice(-1);
    for (const [typed, rows] of [
      ...cells.map((cell, row) => [cell, [row]]), [flaws[1], [1]], ["wrong_scale", [0]],
      [strategy, [2, 3]], ["RmsNorm bf16", [3]], ["float16[", [1, 2]], ["epsilon=1e-5", [3]],
    ]) {
      await page.getByLabel("Search").fill(typed);
      await eventually(column(page, 1), rows.map((row) => cells[row]));
    }
  });

  test("tells repairs and incomplete audits from clean plans", async ({ daemon, page, open }) => {
    await daemon.fill([unaudited(8), OVERRUN, quant(8)]);
    await open();
    for (const [filter, expected] of [["Audit incomplete", ["audit incomplete"]],
      ["No findings", ["–", "repaired: ub_overflow"]], ["Repaired", ["repaired: ub_overflow"]]]) {
      await page.getByLabel("Findings").selectOption(filter);
      await eventually(findings(page), expected);
    }
  });

  test("loses no step on Back, and turns to a page's top", async ({ daemon, page, open }) => {
    await daemon.fill(range(110).map((rows) => quant(rows)));
    await open();
    await press(page, "Next");
    await page.getByText("51–100 of 110").waitFor();
    const firstRow = page.locator("tbody tr").first();
    await eventually(async () => (await firstRow.boundingBox()).y > 0, true);

    await page.getByLabel("Search").fill("[10");
    await eventually(rowCount(page), 11);
    await press(page, "Hits");
    await page.getByLabel("Search").fill("[10,");
    await eventually(rowCount(page), 1);
    await page.goBack();
    await eventually(rowCount(page), 11);
    assert.equal(await page.locator("[aria-sort]").textContent(), "Hits");
  });

  test("lists anew after a restart with equal totals", async ({ daemon, page, open }) => {
    await open();
    for (const rows of [7, 8]) {
      await daemon.restart(["--warm", scratchFile("warm", JSON.stringify(quant(rows)))]);
      await page.getByText(`x=float16[${rows},5120]`).waitFor();
      await page.locator("tbody a").focus();
    }
  }, { expectedErrors: /net::ERR_|status of 503/ });

  test("clears nothing later that it could not clear now", async ({ daemon, page, open }) => {
    const flags = [...withToken(), "--warm", scratchFile("warm", JSON.stringify(quant(7)))];
    const methods = [];
    page.on("dialog", (dialog) => dialog.accept());
    page.on("response", (reply) => reply.ok() && methods.push(reply.request().method()));
    await open();
    await page.getByText("The cache is empty").waitFor();
    await daemon.restart(withToken());
    await page.getByLabel("Token from").waitFor();
    await press(page, "Clear all");
    await page.getByText("Nothing was done, since the daemon wants a token").waitFor();
    await daemon.restart(flags);
    await page.getByLabel("Token from").fill(TOKEN);
    await press(page, "Connect");
    await page.getByText("x=float16[7,5120]").waitFor();
    assert.ok(!methods.includes("DELETE"));
  }, { expectedErrors: /net::ERR_|status of (401|503)/ });

  test("refuses an export while the daemon is silent", async ({ daemon, page, open }) => {
    const downloads = [];
    page.on("download", (download) => downloads.push(download));
    await page.clock.install();
    await open();
    await page.getByText("The cache is empty").waitFor();
    daemon.process.kill("SIGSTOP");
    try {
      await press(page, "Export");
      await page.clock.fastForward(6000);
      await page.getByText("no file was saved").waitFor();
      await press(page, "Export");
      await page.getByText("Nothing was done, since the daemon does not answer").waitFor();
    } finally {
      daemon.process.kill("SIGCONT");
    }
    await daemon.fill([quant(8)]);
    await eventually(rowCount(page), 1);
    assert.deepEqual(downloads, []);
  });

  test("sorts and pages across all entries", async ({ daemon, page, open }) => {
    await daemon.fill([...range(60).map((rows) => quant(rows)), quant(7), quant(7), quant(60)]);
    const firstHits = () => column(page, 5)().then((hits) => hits.slice(0, 3));
    await open();
    await eventually(firstHits, ["1", "2", "0"]);
    await page.getByRole("button", { name: "Hits" }).press("Enter");
    await eventually(firstHits, ["2", "1", "0"]);
    await page.getByRole("button", { name: "Hits" }).press("Enter");
    await page.getByRole("button", { name: "Next" }).click();
    await page.getByText("51–60 of 60").waitFor();
    await page.reload();
    await eventually(column(page, 5), [...Array(8).fill("0"), "1", "2"]);
    assert.equal(await page.locator("[aria-sort=ascending]").textContent(), "Hits");
  });

  test("ignores what is unknown in a link, and says so", async ({ daemon, page, open }) => {
    await daemon.fill([quant(8), FAULTY]);
    const unknown = ["finding=gone", "op=<b>", "platform=x", "order=up", "offset=-1", "page=2"];
    await open(`#/cache?sort=op&${unknown.join("&")}`);
    await eventually(column(page, 0), ["AscendQuantV2", "Transpose"]);
    assert.ok((await page.locator(".notice").innerText()).endsWith(unknown.join(", ")));
    assert.equal(await page.locator("[aria-sort=ascending]").textContent(), "Operator");

    await page.getByLabel("Findings").selectOption("ub_overflow");
    await eventually(column(page, 0), ["Transpose"]);
    assert.equal(await page.locator(".notice").count(), 0);
    assert.equal(new URL(page.url()).hash, "#/cache?finding=ub_overflow&sort=op");
  });

  test("loads the examples, exports them and clears them", async ({ daemon, page, open }) => {
    const names = (await daemon.call("/v1/ops")).ops.map(({ name }) => name);
    await open();
    await page.getByRole("button", { name: "Load the operators' examples" }).click();
    await eventually(column(page, 0), [...names].reverse().slice(0, 50));

    const [download] = await Promise.all([
      page.waitForEvent("download"), page.getByRole("button", { name: "Export" }).click()]);
    const lines = readFileSync(await download.path(), "utf8").trim().split("\n");
    assert.deepEqual(lines.map((line) => JSON.parse(line).op), names);

    page.once("dialog", (dialog) => dialog.dismiss());
    await page.getByRole("button", { name: "Clear all" }).click();
    assert.equal((await daemon.call("/v1/cache")).entries, names.length);
    page.once("dialog", (dialog) => dialog.accept());
    await page.getByRole("button", { name: "Clear all" }).click();
    await page.getByRole("link", { name: "Try a request" }).click();
    await page.getByLabel("JSON").waitFor();
  });

  test("saves no export that breaks off or is not the daemon's", async ({ daemon, page, open }) => {
    const replies = [
      (response) => response.writeHead(200, { "Content-Type": "application/x-ndjson" })
        .write(`${JSON.stringify(quant(8))}\n`, () => response.destroy()),
      (response) => response.writeHead(200, { "Content-Type": "text/html" }).end("<html>"),
    ];
    const server = createServer((_request, response) => replies.shift()(response));
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    await page.route("**/v1/cache/export", (route) =>
      route.continue({ url: `http://127.0.0.1:${server.address().port}/` }));
    const downloads = [];
    page.on("download", (download) => downloads.push(download));
    await open();
    for (const [index, message] of ["no file was saved", "Another server answered"].entries()) {
      await page.getByRole("button", { name: "Export" }).click();
      await page.getByText(message).waitFor();
      await daemon.fill([quant(index + 1)]);
      await eventually(rowCount(page), index + 1);
      assert.ok(await page.getByText(message).isVisible());
    }
    server.close();
    assert.deepEqual(downloads, []);
  }, { expectedErrors: /net::ERR_/ });

  test("keeps focus, selection, scroll and a click", async ({ daemon, page, open }) => {
    await daemon.fill(range(45).map((rows) => quant(rows)));
    await page.clock.install();
    await open();
    const link = page.locator("tbody a").nth(40);
    await link.focus();
    const scroll = await page.evaluate(() => scrollY);
    assert.ok(scroll > 0);
    await daemon.fill([OVERRUN]);
    await poll(page, 3);
    assert.ok(await link.evaluate((node) => node === document.activeElement));

    await link.evaluate((node) => {
      node.blur();
      getSelection().selectAllChildren(node);
    });
    await poll(page, 3);
    assert.equal(await page.evaluate(() => String(getSelection())), "AscendQuantV2");
    assert.ok(await page.getByText("Paused").isVisible());

    await page.evaluate(() => getSelection().removeAllRanges());
    await eventually(rowCount(page), 46);
    assert.equal(await page.evaluate(() => scrollY), scroll);

    await page.locator("tbody td:nth-child(4)").nth(40).hover();
    await page.mouse.down();
    await daemon.fill([quant(46)]);
    await poll(page, 3);
    await page.mouse.up();
    await page.getByText("Reference plan").waitFor();
    await page.getByText("x=float16[6,5120]").waitFor();
    await page.goBack();
    await eventually(() => page.evaluate(() => scrollY), scroll);
  });

  test("lists only after a change, and rests while hidden", async ({ daemon, page, open }) => {
    await daemon.fill([quant(8)]);
    await page.clock.install();
    await open();
    await eventually(rowCount(page), 1);
    const paths = [];
    page.on("request", (request) => paths.push(new URL(request.url()).pathname));
    await poll(page, 3);
    assert.deepEqual(new Set(paths), new Set(["/metrics"]));

    // A headless browser hides no tab.
    const setHidden = (value) => page.evaluate((hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
    await setHidden(true);
    paths.length = 0;
    for (let second = 0; second < 20; second++) {
      await page.clock.fastForward(1000);
    }
    assert.ok(paths.length <= 1, `beside a poll that was under way: ${paths}`);
    await daemon.fill([quant(9)]);
    await setHidden(false);
    await eventually(rowCount(page), 2);
  });
});
