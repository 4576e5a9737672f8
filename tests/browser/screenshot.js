// Makes docs/images/dashboard.png: a plan that overruns its memory, beside its repair.
import { join } from "node:path";
import { Daemon, launchBrowser, OVERRUN, ROOT, viewOf } from "./harness.js";

const WIDTH = 1360;
const MARGIN = 10;

const browser = await launchBrowser();
const daemon = await new Daemon().start();
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 800 } });
  await page.goto(`${daemon.url}/${viewOf("plan", OVERRUN)}&repair=1`);
  const last = await page.getByRole("region", { name: "On-chip memory" }).nth(1).boundingBox();
  await page.screenshot({
    path: join(ROOT, "docs/images/dashboard.png"),
    fullPage: true,
    clip: { x: 0, y: 0, width: WIDTH, height: last.y + last.height + MARGIN },
  });
} finally {
  await browser.close();
  await daemon.stop();
}
