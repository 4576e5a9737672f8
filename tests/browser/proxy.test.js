import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { eventually, press, ROOT, scratchFile, suite, TOKEN, withToken } from "./harness.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

function withCertificate() {
  const [certificate, key] = [scratchFile("certificate.pem"), scratchFile("key.pem")];
  execFileSync("openssl", ["req", "-x509", "-newkey", "ec", "-pkeyopt",
    "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=localhost", "-out", certificate,
    "-keyout", key], { stdio: "ignore" });
  return ["--tls-cert", certificate, "--tls-key", key];
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** The shipped configuration, with the lines for a prefix that the dashboard's manual gives. */
function startHaproxy(port, daemon) {
  const [, prefixRules] = /```haproxy\n([^`]+)```/.exec(read("docs/dashboard.md"));
  const config = read("deploy/haproxy.cfg")
    .replace(/^ *((user|group) haproxy|server replica2 .*)$/gm, "")
    .replace("bind :8470", () => `bind 127.0.0.1:${port}\n${prefixRules}`)
    .replace("192.0.2.11:8470", new URL(daemon.url).host);
  assert.ok(!config.includes("192.0.2."));
  return spawn(join(ROOT, "build/tools/usr/sbin/haproxy"),
    ["-db", "-f", scratchFile("haproxy.cfg", config)], { stdio: "ignore" });
}

/** Uses each view, none of which may ask for anything outside `base`. */
async function useEveryView(page, address, base) {
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.goto(address);
  await page.getByLabel("Token from").fill(TOKEN);
  await press(page, "Connect");
  await page.getByRole("link", { name: "Models" }).click();
  await page.getByRole("button", { name: "Show an example" }).click();
  await page.getByRole("link", { name: "down_quant" }).click();
  await press(page, "Copy as curl");
  assert.ok((await page.locator(".command").innerText()).includes(`'${base}v1/tile'`));
  await page.getByRole("link", { name: "Edit in Try" }).click();
  await page.locator(".editor ~ div .summary").waitFor();
  await page.getByRole("link", { name: "Platforms" }).click();
  await page.locator(".chips table").waitFor();
  await page.getByRole("link", { name: "Cache" }).click();
  await page.getByRole("link", { name: "DynamicQuant" }).waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export")]);
  assert.equal(JSON.parse(readFileSync(await download.path(), "utf8")).op, "DynamicQuant");
  assert.match(await page.locator("#version").textContent(), /matches/);
  assert.deepEqual(asked.filter((url) => url !== address && !url.startsWith(base)), []);
}

suite("The page as it is deployed", (test) => {
  test("works over HTTPS", async ({ daemon, page }) => {
    assert.match(daemon.url, /^https:/);
    await useEveryView(page, daemon.url, `${daemon.url}/`);
  }, {
    flags: [...withToken(), ...withCertificate()],
    ignoreHTTPSErrors: true,
    expectedErrors: /status of 401/,
  });

  test("works behind HAProxy, below a prefix", async ({ daemon, page }) => {
    const port = await freePort();
    const origin = `http://127.0.0.1:${port}`;
    const haproxy = startHaproxy(port, daemon);
    const exit = once(haproxy, "exit");
    try {
      await eventually(async () => (await fetch(`${origin}/tilingd/healthz`)).status, 200);
      await useEveryView(page, `${origin}/tilingd`, `${origin}/tilingd/`);
      await page.goto("about:blank");
    } finally {
      haproxy.kill();
      await exit;
    }
  }, { flags: withToken(), expectedErrors: /status of 401/ });
});
