// Settings → Agent safety → Actions.

import { useMutation } from "@tanstack/react-query";
import { Lock } from "lucide-react";
import { useState } from "react";
import { changeSafeguards, useSafeguardsChange } from "../api/changes";
import type {
  ActionRow,
  Mode,
  ModeOffer,
  ModeVerdict,
  Safeguards,
  Safety,
  Tier,
} from "../api/types";
import { newSpaceMode } from "../modes/choice";
import { MODES } from "../modes/looks";
import { ModeWarning } from "../modes/ModeWarning";
import { Section, WithSafety } from "../settings/Section";
import { ErrorNote } from "../ui/ProblemNote";
import { Select } from "../ui/Select";
import { Checker } from "./Checker";
import { Branches, Labels, Rules } from "./Lists";
import { TierName, TierPicker, tierText, Verdict } from "./tiers";

const COLUMNS = ["Auto, Plan", "Full", "Unrestricted"];
const TABLE: [Tier, ModeVerdict[]][] = [
  ["forbidden", ["deny", "deny", "deny"]],
  ["critical", ["ask", "ask", "ask"]],
  ["always", ["ask", "ask", "run"]],
  ["auto", ["ask", "run", "run"]],
  ["free", ["run", "run", "run"]],
];

export function Actions() {
  return (
    <WithSafety>
      {(safety) => (
        <>
          <Section
            id="tiers"
            title="Modes and tiers"
            about="Each action stands on a tier, and a space's mode sets the tier from which Reins asks. Plan also changes no files."
          >
            <TierTable />
            <NewSpaceMode safety={safety} />
          </Section>
          <Section
            id="check"
            title="Check a command"
            about="See what each mode would do with it, and why. Nothing runs."
          >
            <Checker />
          </Section>
          <Section
            id="actions"
            title="Actions"
            about="A command stands on the highest tier among all that it would do."
          >
            <ul className="boxed">
              {safety.actions.map((action) => (
                <ActionItem
                  key={action.id}
                  action={action}
                  isMoved={action.id in safety.safeguards.guard.tiers}
                />
              ))}
            </ul>
          </Section>
          <Rules guard={safety.safeguards.guard} />
          <Branches guard={safety.safeguards.guard} imposed={safety.imposed_branches} />
          <Labels guard={safety.safeguards.guard} />
        </>
      )}
    </WithSafety>
  );
}

function TierTable() {
  return (
    <div className="rounded-xl border">
      <table className="w-full text-left [&_:is(td,th)]:py-1.5 [&_:is(td,th)]:pl-3 [&_:is(td,th):last-child]:pr-3">
        <thead className="text-xs whitespace-nowrap text-faint">
          <tr>
            {["Tier", ...COLUMNS].map((name) => (
              <th key={name} scope="col" className="font-medium">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {TABLE.map(([tier, verdicts]) => (
            <tr key={tier} className="border-t">
              <th scope="row" className="font-normal">
                <TierName tier={tier} />
              </th>
              {verdicts.map((verdict, column) => (
                <td key={COLUMNS[column]}>
                  <Verdict verdict={verdict} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function NewSpaceMode({ safety }: { safety: Safety }) {
  const saving = useSafeguardsChange();
  const [warned, setWarned] = useState<ModeOffer>();
  const offers = safety.modes.filter(({ mode }) => mode === "auto" || mode === "full");
  const forbidden = offers.find((offer) => offer.forbidden)?.forbidden;
  const set = (mode: Mode) => (safeguards: Safeguards) => {
    safeguards.guard.new_space_mode = mode;
  };
  function pick(mode: Mode) {
    const offer = offers.find((each) => each.mode === mode);
    if (offer?.warning) setWarned(offer);
    else saving.mutate(set(mode));
  }
  return (
    <>
      <div className="flex items-center gap-3 rounded-xl border px-3 py-2.5">
        <div className="min-w-0 flex-1">
          <h3 className="font-medium">Mode for new spaces</h3>
          <p className="text-xs text-soft wrap-anywhere">
            {forbidden
              ? `Full is not allowed: ${forbidden}`
              : "Each space can then change its own."}
          </p>
        </div>
        <Select
          label="Mode for new spaces"
          value={newSpaceMode(safety)}
          options={offers.map((offer) => ({
            value: offer.mode,
            label: MODES[offer.mode].name,
            disabled: Boolean(offer.forbidden),
          }))}
          onValue={pick}
        />
      </div>
      <ErrorNote error={saving.error} />
      {warned && (
        <ModeWarning
          offer={warned}
          title={`Open new spaces in ${MODES[warned.mode].name}?`}
          onAccept={() => changeSafeguards(set(warned.mode))}
          onClose={() => setWarned(undefined)}
        />
      )}
    </>
  );
}

function ActionItem({ action, isMoved }: { action: ActionRow; isMoved: boolean }) {
  const { id, title, covers, minimum, default_tier } = action;
  const saving = useMutation({
    mutationFn: (tier: Tier) =>
      changeSafeguards(({ guard }) => {
        if (tier === default_tier) delete guard.tiers[id];
        else guard.tiers[id] = tier;
      }),
  });
  return (
    <li className="space-y-2 px-3 py-2.5">
      <div className="flex flex-wrap items-center justify-end gap-x-4 gap-y-2">
        <div className="min-w-0 flex-1 basis-72 text-xs text-soft">
          <h3 className="text-sm font-medium text-ink">
            {title} <code className="pl-1 text-xs font-normal text-faint">{id}</code>
          </h3>
          <p>{covers}</p>
          {minimum !== "free" && (
            <p className="flex gap-1.5 pt-1">
              <Lock className="mt-0.5 size-3" />
              {id === "reins.tamper"
                ? "This cannot be changed."
                : `Your organisation's minimum: ${tierText(minimum)}.`}
            </p>
          )}
          {isMoved && (
            <p className="pt-1">
              Default: {tierText(default_tier)}.{" "}
              <button
                type="button"
                aria-label={`Reset ${title}`}
                className="link"
                onClick={() => saving.mutate(default_tier)}
              >
                Reset
              </button>
            </p>
          )}
        </div>
        <TierPicker
          label={title}
          tier={saving.isPending ? saving.variables : action.tier}
          minimum={minimum}
          marksAtFirst={default_tier === "critical"}
          onTier={saving.mutate}
        />
      </div>
      <ErrorNote error={saving.error} />
    </li>
  );
}
