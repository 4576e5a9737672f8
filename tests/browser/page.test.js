import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { OVERRUN, quant, ROOT, suite, TOKEN, viewOf, withToken } from "./harness.js";

suite("The whole page", (test) => {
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
  }, { flags: withToken() });

  test("asks for the token, and keeps it out of curl lines", async ({ page, open }) => {
    await open(viewOf("plan", quant(8)));
    for (const [prompt, typed] of [["wants a token", "wrong"], ["refused", ` Bearer ${TOKEN} `]]) {
      await page.getByText(prompt).waitFor();
      await page.keyboard.type(`${typed}\n`);
    }
    await page.getByRole("button", { name: "Copy as curl" }).click();
    const line = await page.evaluate(() => String(getSelection()));
    assert.ok(!line.includes(TOKEN) && !page.url().includes(TOKEN));
    const env = { ...process.env, TILINGD_TOKEN: TOKEN };
    const answer = execFileSync("sh", ["-c", line], { env, stdio: "pipe" });
    assert.equal(JSON.parse(answer).fields.dim0, 8);
    await page.reload();
    await page.getByText("No findings").waitFor();
  }, { flags: withToken(), expectedErrors: /status of 401/ });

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
  }, { expectedErrors: /net::ERR_|status of 503/ });

  test("fits a phone in every view", async ({ daemon, page, open }) => {
    await daemon.fill([{ ...OVERRUN, policy: "reference" }]);
    const config = readFileSync(join(ROOT, "examples/qwen3-14b.json"), "utf8");
    const sweep = { ...quant(-1), sweep: { from: 0, to: 100 } };
    for (const [hash, lastToAppear] of [
      ["", ".entries .tag:not(.plain)"],
      [`${viewOf("plan", OVERRUN)}&repair=1`, ".plan + .plan .hex"],
      [viewOf("try", sweep), ".lanes"],
      ["#/try?op=FusedInferAttentionScore", "[aria-label='block_table shape']"],
      ["#/platforms?chip=Ascend910B3", ".opened"],
      ["#/models", ".drop"],
      [`#/models?${new URLSearchParams({ platform: "Ascend910B3", text: config })}`, ".curves"],
    ]) {
      await open(hash);
      await page.locator(lastToAppear).waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, hash);
    }
  }, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
});
