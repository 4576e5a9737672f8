// Makes docs/images/dashboard.png: the Models view with its example.
import { join } from "node:path";
import { Daemon, launchBrowser, ROOT } from "./harness.js";

const WIDTH = 1360;
const MARGIN = 10;

const browser = await launchBrowser();
const daemon = await new Daemon().start();
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 800 } });
  await page.goto(`${daemon.url}/#/models`);
  await page.getByRole("button", { name: "Show an example" }).click();
  await page.mouse.move(0, 0);
  const last = await page.locator(".curves figure").first().boundingBox();
  await page.screenshot({
    path: join(ROOT, "docs/images/dashboard.png"),
    fullPage: true,
    clip: { x: 0, y: 0, width: WIDTH, height: last.y + last.height + MARGIN },
  });
} finally {
  await browser.close();
  await daemon.stop();
}
