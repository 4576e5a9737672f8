import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { eventually, OVERRUN, quant, ROOT, suite, viewOf } from "./harness.js";

suite("The whole page", (test) => {
  const directory = mkdtempSync(join(tmpdir(), "tilingd-"));
  const token = "a-token-for-tests";
  const withToken = ["--token-file", join(directory, "token")];
  writeFileSync(withToken[1], token);
  after(() => rmSync(directory, { recursive: true }));

  test("is served as written, without a token, under a strict policy", async ({ daemon }) => {
    const sources = join(ROOT, "server/dashboard");
    for (const name of readdirSync(sources).filter((each) => !each.endsWith(".d.ts"))) {
      const url = daemon.url + (name === "index.html" ? "/" : `/ui/${name}`);
      const response = await fetch(url);
      assert.equal(await response.text(), readFileSync(join(sources, name), "utf8"));
      assert.match(response.headers.get("Content-Security-Policy"), /^default-src 'none'/);
      assert.doesNotMatch(response.headers.get("Content-Security-Policy"), /unsafe|\*/);
      assert.equal(response.headers.get("X-Content-Type-Options"), "nosniff");
      for (const [tag, status] of [[response.headers.get("ETag"), 304], [`"older"`, 200]]) {
        const again = await fetch(url, { headers: { "If-None-Match": tag } });
        assert.deepEqual([again.status, (await again.text()) === ""], [status, status === 304]);
      }
    }
    assert.equal((await fetch(`${daemon.url}/ui/absent.js`)).status, 404);
  }, { flags: withToken });

  test("asks for the token, and keeps it out of curl lines", async ({ page, open }) => {
    await open(viewOf("plan", quant(8)));
    for (const [prompt, typed] of [["wants a token", "wrong"], ["refused", ` Bearer ${token} `]]) {
      await page.getByText(prompt).waitFor();
      await page.keyboard.type(`${typed}\n`);
    }
    await page.getByRole("button", { name: "Copy as curl" }).click();
    const line = await page.evaluate(() => String(getSelection()));
    assert.ok(!line.includes(token) && !page.url().includes(token));
    const env = { ...process.env, TILINGD_TOKEN: token };
    const answer = execFileSync("sh", ["-c", line], { env, stdio: "pipe" });
    assert.equal(JSON.parse(answer).fields.dim0, 8);
    await page.reload();
    await page.getByText("No findings").waitFor();
  }, { flags: withToken, expectedErrors: /status of 401/ });

  test("says when the daemon is down, and recovers", async ({ daemon, page, open }) => {
    await open();
    await page.getByText("The cache is empty").waitFor();
    const banner = page.getByText("The daemon does not answer");
    async function outage(meanwhile) {
      await daemon.stop();
      await banner.waitFor();
      await meanwhile?.();
      await daemon.start([], new URL(daemon.url).host);
      await banner.waitFor({ state: "detached" });
    }
    await outage();
    await daemon.fill([OVERRUN]);
    await page.getByRole("link", { name: "Transpose" }).waitFor();
    // This view has all that it needs, and calls nothing.
    await outage(() => page.getByRole("link", { name: "Platforms" }).click());
  }, { expectedErrors: /net::ERR_/ });

  test("lists the chips, each with links to its operators", async ({ daemon, page, open }) => {
    const { platforms } = await daemon.call("/v1/platforms");
    await open("#/platforms");
    await eventually(() => page.locator("tbody td:first-child").allTextContents(),
      platforms.map(({ name }) => name));
    await page.getByLabel("Search").fill("910b3");
    assert.match(await page.locator("tbody tr").innerText(),
      /^Ascend910B3\s+Ascend910B\s+2201\s+40\s+20\s+196,352\s+524,032/);
    const chip = platforms.find(({ name }) => name === "Ascend910B3");
    assert.deepEqual((await page.locator("tbody td").allTextContents()).slice(10, 13),
      [chip.l2_size, chip.ddr_rate, chip.cube_freq].map((each) => each.toLocaleString("en-US")));
    assert.equal(await page.getByRole("link", { name: "Try Transpose" }).count(), 0);
    await page.getByRole("link", { name: "Try AngleV2" }).click();
    assert.equal(await page.locator("select[data-pointer='/platform']").inputValue(),
      "Ascend910B3");
  });

  test("fits a phone in every view", async ({ daemon, page, open }) => {
    await daemon.fill([{ ...OVERRUN, policy: "reference" }]);
    const sweep = { ...quant(-1), sweep: { from: 0, to: 100 } };
    for (const [hash, lastToAppear] of [
      ["", ".entries .tag:not(.plain)"],
      [`${viewOf("plan", OVERRUN)}&repair=1`, ".plan + .plan .hex"],
      [viewOf("try", sweep), ".lanes"],
      ["#/platforms", ".chips table"],
    ]) {
      await open(hash);
      await page.locator(lastToAppear).waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, hash);
    }
  }, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
});
