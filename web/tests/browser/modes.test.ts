import { describe, expect } from "vitest";
import {
  button,
  composer,
  inspect,
  modeItem,
  modeMenu,
  section,
  send,
  shown,
  test,
} from "./fixtures";
import { carded } from "./world";

test("Full warns until told not to, and can be chosen before the space is made", async ({
  page,
  world,
}) => {
  await world.script(carded("echo ran $((1 + 2))"), { text: "Over." });
  await modeMenu(page, "Auto").click();
  await modeItem(page, "Full").waitFor();
  expect(await modeItem(page, "Unrestricted").count()).toBe(0);
  await inspect(page, "mode-menu-home");
  await modeItem(page, "Full").click();
  await button(page, "Cancel").click();
  await modeMenu(page, "Auto").click();
  await modeItem(page, "Full").click();
  await page.getByLabel("Don't ask again").check();
  await inspect(page, "full-warning");
  await button(page, "Use Full").click();
  await modeMenu(page, "Full").waitFor();
  await send(page, "Begin");
  await shown(page, "ran 3");
  await shown(page, "Mode set to Full");

  await modeMenu(page, "Full").click();
  await modeItem(page, "Auto").click();
  await modeMenu(page, "Auto").click();
  await modeItem(page, "Full").click();
  await modeMenu(page, "Full").click();
  await page.getByRole("menuitem", { name: "What is on which tier →" }).click();
  await section(page, "Modes and tiers").waitFor();
  await page.getByRole("link", { name: "Exceptions" }).click();
  await button(page, "Ask again").click();
  await page.getByText("Reins warns before").waitFor();
  await page.getByRole("link", { name: "New request" }).click();
  await modeMenu(page, "Auto").click();
  await modeItem(page, "Full").click();
  await button(page, "Use Full").waitFor();
});

test("Unrestricted needs a message, warns every time, and ends on Turn off or a restart", async ({
  page,
  world,
}) => {
  await world.script({ text: "Hello." });
  const { id } = await world.api<{ id: string }>("POST", "/spaces", { name: "Blank" });
  await page.goto(`${world.origin}/spaces/${id}`);
  await modeMenu(page, "Auto").click();
  await modeItem(page, "Full").waitFor();
  expect(await modeItem(page, "Unrestricted").count()).toBe(0);
  await page.keyboard.press("Escape");
  await send(page, "Begin");
  await shown(page, /^Done$/);
  await modeMenu(page, "Auto").click();
  await inspect(page, "mode-menu");
  await modeItem(page, "Unrestricted").click();
  await inspect(page, "unrestricted-warning");
  expect(await page.getByLabel("Don't ask again").count()).toBe(0);
  // The focus starts on Cancel.
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await button(page, "Turn off").click();
  await modeMenu(page, "Auto").click();
  await modeItem(page, "Unrestricted").click();
  await button(page, "Use Unrestricted").click();
  await section(page, "Unrestricted").waitFor();
  await inspect(page, "unrestricted");
  await world.crash();
  await world.serve();
  await shown(page, "Unrestricted ends when the server stops");
  await modeMenu(page, "Auto").waitFor();
  expect(await section(page, "Unrestricted").count()).toBe(0);
});

test("Shift+Tab toggles Plan and Auto, and does not trap the keyboard", async ({ page, world }) => {
  const isFocused = () => composer(page).evaluate((field) => field === document.activeElement);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await world.script({ text: "Hello." });
  await modeMenu(page, "Auto").waitFor();
  await press("Shift+Tab");
  await send(page, "Begin");
  await shown(page, /^Done$/);
  expect(await world.spaces()).toMatchObject([{ mode: "plan" }]);
  for (const mode of ["Auto", "Plan", "Auto"]) {
    await press("Shift+Tab");
    await modeMenu(page, mode).waitFor();
  }
  await expect.poll(() => page.getByText("Mode set to Auto").count()).toBe(2);
  expect(await isFocused()).toBe(true);
  await press("Escape", "Shift+Tab");
  expect(await isFocused()).toBe(false);
  await composer(page).click();
  await press("Tab", "Shift+Tab");
  expect(await isFocused()).toBe(true);
  await press("Shift+Tab");
  expect(await isFocused()).toBe(false);
  await modeMenu(page, "Auto").waitFor();
});

describe("under an organisation's policy", () => {
  test.override({
    policy: `forbid_modes = ["full", "unrestricted"]
reason = "Audit season"
protected_branches = ["stable"]
require_sandbox = true
[tiers]
sudo = "always"
publish = "critical"
`,
  });

  test("what it forbids is greyed or locked, with the reason", async ({ page, world }) => {
    await world.script({ text: "Hello." });
    await send(page, "Begin");
    await modeMenu(page, "Auto").click();
    for (const mode of ["Full", "Unrestricted"]) {
      expect(await modeItem(page, mode).isDisabled()).toBe(true);
      expect(await modeItem(page, mode).innerText()).toContain("Audit season");
    }
    await inspect(page, "mode-menu-policy");

    await page.goto(`${world.origin}/settings/safety#actions`);
    const offered = (name: string) =>
      page.getByRole("combobox", { name, exact: true }).locator("option:enabled").allInnerTexts();
    await page.getByText("Full is not allowed: Audit season").waitFor();
    expect(await offered("Mode for new spaces")).toEqual(["Auto"]);
    expect(await offered("Act as another user")).toEqual(["Forbidden", "Always ask"]);
    const mark = page.getByRole("checkbox", { name: /most dangerous.*Publish/ });
    expect([await mark.isChecked(), await mark.isDisabled()]).toEqual([true, true]);
    await section(page, "Protected branches").getByText("stable").waitFor();
    expect(await button(page, "Remove stable").count()).toBe(0);
    await inspect(page, "actions-policy");
    await page.getByRole("link", { name: "Sandbox" }).click();
    await page.getByText("Your organisation requires the sandbox").waitFor();
    expect(await page.getByRole("switch").isDisabled()).toBe(true);
  });
});
