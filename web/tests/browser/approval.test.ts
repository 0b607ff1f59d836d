import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import type { Card } from "../../src/api/types";
import { button, card, composer, inspect, send, shown, test } from "./fixtures";
import { bash, call } from "./world";

/** Waits until the card would take an answer. */
const armed = (page: Page) => button(page, "2 Approve").click({ trial: true });

test("Deny passes its note to the agent, and nothing runs", async ({ page, world }) => {
  await world.script(bash("touch made"), { text: "Understood." });
  await send(page, "Begin");
  await card(page).getByRole("textbox").pressSequentially("Use step 2 instead");
  await button(page, "1 Deny").click();
  await shown(page, "Understood.");
  await shown(page, /^Denied$/);
  await shown(page, "Your note: Use step 2 instead");
  await inspect(page, "denied");
  expect((await world.modelRequests()).at(-1)).toContain("Use step 2 instead");
  expect(existsSync(await world.inWorktree("made"))).toBe(false);
});

test("a card takes no key from typing, and answers to a number after Escape", async ({
  page,
  world,
}) => {
  await world.script({ ...bash("touch made"), text: "Wait now", hold: true }, { text: "Made." });
  await send(page, "Begin");
  await page.keyboard.type("step ");
  await world.control("_release");
  await armed(page);
  await page.keyboard.type("21");
  expect(await composer(page).inputValue()).toBe("step 21");
  expect(await page.locator("[aria-live=assertive]").textContent()).toContain("touch made");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await armed(page);
  await page.keyboard.press("2");
  await shown(page, "Made.");
  expect(existsSync(await world.inWorktree("made"))).toBe(true);
});

test("several cards wait at once, and a slow double click answers only one", async ({
  page,
  world,
}) => {
  const paths = ["one.txt", "two.txt", "three.txt"].map((name) => join(world.folder, name));
  for (const path of paths) writeFileSync(path, `text of ${path}`);
  await world.script({ calls: paths.map((path) => call("read", { path })) }, { text: "Over." });
  await send(page, "Begin");
  await card(page).getByText("1 of 3").waitFor();
  await inspect(page, "cards");
  await button(page, "Next card").click();
  await card(page).getByText("2 of 3").waitFor();
  const approved = await card(page).locator("pre").innerText();
  await button(page, "2 Approve").click();
  await card(page).getByText("1 of 2").waitFor();
  await armed(page);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button(page, "1 Deny").click();
  await button(page, "Next card").waitFor({ state: "detached" });
  await button(page, "1 Deny").click();
  await shown(page, "Over.");
  expect((await world.modelRequests()).at(-1)?.match(/text of [^"\\]+/g)).toEqual([
    `text of ${approved}`,
  ]);
});

test("nothing in a command or a diff is hidden", async ({ page, world }) => {
  const command = `echo safe\u202e\u200b${" ".repeat(400)}; echo padded${"\n".repeat(80)}${"true\n".repeat(60)}echo last`;
  const path = join(world.folder, "outside.txt");
  await world.script(bash(command), {
    calls: [call("write", { path, content: "first\u001b\nsecond\n" })],
  });
  await send(page, "Begin");
  await card(page).getByText("More below").waitFor();
  expect(await card(page).locator("mark").allInnerTexts()).toEqual([
    "U+202E",
    "U+200B",
    "400 spaces",
    "80 line breaks",
  ]);
  expect(await card(page).locator("pre").innerText()).toMatch(/echo padded.*echo last$/s);
  await inspect(page, "hidden");
  await button(page, "1 Deny").click();
  await card(page).getByText("second").waitFor();
  expect(await card(page).innerText()).toMatch(/outside\.txt.*firstU\+001B/s);
  await inspect(page, "write-card");
});

test("an answer that comes second says who came first", async ({ page, world }) => {
  await world.script(bash("true"), { text: "Over." });
  await send(page, "Begin");
  await page.route("**/answer", async (route) => {
    const [waiting] = await world.api<Card[]>("GET", "/inbox");
    await world.api("POST", `/cards/${waiting?.id}/answer`, {
      answer: { type: "deny" },
      client: "cli",
    });
    await shown(page, "Over.");
    await route.continue();
  });
  await button(page, "2 Approve").click();
  await page.getByRole("alert").getByText("denied in a terminal").waitFor();
});
