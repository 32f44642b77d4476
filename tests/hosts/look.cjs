// Opens an exported page, uses it, and prints what it saw. Arguments: the browser, the page.
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

async function main([executablePath, file]) {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 375, height: 700 } });
  const seen = { requests: 0, errors: [] };
  page.on("request", () => seen.requests++);
  page.on("console", (message) => seen.errors.push(message.text()));
  page.on("pageerror", (error) => seen.errors.push(error.message));
  await page.goto(pathToFileURL(file).href);

  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    seen[colorScheme] = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  }
  seen.title = await page.title();
  seen.phoneWidth = await page.evaluate(() => document.documentElement.scrollWidth);
  seen.alarmMarks = await page.locator(".plot a").count();
  await page.getByLabel("Asides").check();
  seen.thoughts = await page.locator("ol li:visible p").allTextContents();
  await page.getByLabel("Filter by text").fill("改错");
  seen.matching = await page.locator("ol li:visible p").allTextContents();
  await browser.close();
  console.log(JSON.stringify(seen));
}

void main(process.argv.slice(2));
