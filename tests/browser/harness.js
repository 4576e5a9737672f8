// The real daemon and a real browser, as the tests and the screenshot start them.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, before, describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TILINGD = resolve(ROOT, process.env.TILINGD_BUILD ?? "build/test-release", "bin/tilingd");

/** A plan that overruns the unified buffer, and that the policy "repair" replaces. */
export const OVERRUN = {
  op: "Transpose",
  platform: "Ascend950PR_9599",
  inputs: [
    { shape: [4096, 97, 19], dtype: "float16" },
    { shape: [3], dtype: "int64", const_value: [2, 1, 0] },
  ],
};

export const quant = (rows, columns = 5120, platform = "Ascend910B2") => ({
  op: "AscendQuantV2",
  platform,
  inputs: [{ shape: [rows, columns], dtype: "float16" }, { shape: [columns], dtype: "float16" }],
});

/** With 17,408 columns, its plan has the finding wrong_scale. */
export const dynamicQuant = (columns) => ({
  op: "DynamicQuant",
  platform: "Ascend910B2",
  inputs: [{ shape: [64, columns], dtype: "bfloat16" }],
});

/** Transpose's audit does not reach a unified buffer of this size. */
export const unaudited = (rows) => ({
  ...OVERRUN,
  platform: { base: OVERRUN.platform, ub_size: 2 ** 20 },
  inputs: [
    { shape: [rows, 64], dtype: "float16" },
    { shape: [2], dtype: "int64", const_value: [1, 0] },
  ],
});

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const typedJson = async (page) => JSON.parse(await page.getByLabel("JSON").inputValue());
export const column = (page, index) => () =>
  page.locator(`tbody td:nth-child(${index + 1})`).allTextContents();

/** The path of a new file, which goes when the process ends. */
export function scratchFile(name, content = "") {
  const directory = mkdtempSync(join(tmpdir(), "tilingd-"));
  process.on("exit", () => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, name), content);
  return join(directory, name);
}

export const TOKEN = "a-token-for-tests";
export const withToken = () => ["--token-file", scratchFile("token", TOKEN)];

export const viewOf = (view, request) =>
  `#/${view}?request=${encodeURIComponent(JSON.stringify(request))}`;

export class Daemon {
  async start(flags = [], address = "127.0.0.1:0") {
    this.process = spawn(TILINGD, ["--listen", address, "--threads", "1", ...flags],
      { stdio: ["ignore", "ignore", "pipe"] });
    this.exit = once(this.process, "exit");
    for await (const line of createInterface(this.process.stderr)) {
      this.url = /listening on (\S+)/.exec(line)?.[1];
      if (this.url) {
        this.process.stderr.resume();
        return this;
      }
    }
    throw new Error(`${TILINGD} did not start`);
  }

  async stop() {
    this.process.kill();
    assert.deepEqual(await this.exit, [0, null]);
  }

  async restart(flags) {
    await this.stop();
    await this.start(flags, new URL(this.url).host);
  }

  /** A GET or, with a body, a POST. */
  async call(path, body) {
    const response = await fetch(this.url + path,
      body && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, text);
    return JSON.parse(text);
  }

  fill(requests) {
    return this.call("/v1/batch?fields=false", { requests });
  }
}

export function launchBrowser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Retries an assertion until the page has caught up. */
export async function eventually(read, expected) {
  const deadline = Date.now() + 20_000;
  for (;;) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await new Promise((done) => setTimeout(done, 25));
    }
  }
}

export const eventuallyReads = (locator, pattern) =>
  eventually(async () => assert.match(await locator.innerText(), pattern), undefined);

/**
 * Each test gets a daemon and a page of its own, and fails on any error in the console. The browser
 * itself logs every refused request there; a test that causes one names it in `expectedErrors`.
 */
export function suite(name, define) {
  describe(name, () => {
    let browser;
    before(async () => {
      browser = await launchBrowser();
    });
    after(() => browser.close());
    define((title, body, { flags, expectedErrors, ...options } = {}) => it(title, async () => {
      const daemon = await new Daemon().start(flags);
      const page = await browser.newPage(options);
      const errors = [];
      page.on("pageerror", (error) => errors.push(error.stack));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      try {
        await body({ daemon, page, open: (hash = "") => page.goto(`${daemon.url}/${hash}`) });
      } finally {
        await page.close();
        await daemon.stop();
        assert.deepEqual(errors.filter((error) => !expectedErrors?.test(error)), []);
      }
    }));
  });
}
