// The user's own additions to the guard: command rules, protected branches and labels.

import { useState } from "react";
import { changeSafeguards } from "../api/changes";
import type { Label, Safeguards, Tier } from "../api/types";
import { ListEditor } from "../settings/ListEditor";
import { Section } from "../settings/Section";
import { Badge } from "../ui/Badge";
import { Select } from "../ui/Select";
import { TierName, TierPicker } from "./tiers";

type Guard = Safeguards["guard"];

const LABELS: readonly Label[] = ["dev", "stage", "prod"];

export function Rules({ guard }: { guard: Guard }) {
  const [tier, setTier] = useState<Tier>("always");
  const replace = (pattern: string, added: Guard["rules"]) =>
    changeSafeguards(({ guard }) => {
      guard.rules = [...guard.rules.filter((rule) => rule.pattern !== pattern), ...added];
    });
  return (
    <Section
      id="rules"
      title="Command rules"
      about="Your own tier for the commands that match. `*` and `?` are wildcards, and a `*` by itself stands for any number of words."
    >
      <ListEditor
        label="Command pattern"
        placeholder="make deploy *"
        entries={guard.rules.map((rule) => ({
          name: rule.pattern,
          detail: <TierName tier={rule.tier} />,
        }))}
        add={(pattern) => replace(pattern, [{ pattern, tier }])}
        remove={(pattern) => replace(pattern, [])}
      >
        <TierPicker label="Tier of the rule" tier={tier} onTier={setTier} />
      </ListEditor>
    </Section>
  );
}

export function Branches({ guard, imposed }: { guard: Guard; imposed: readonly string[] }) {
  const replace = (name: string, added: string[]) =>
    changeSafeguards(({ guard }) => {
      guard.protected_branches = [
        ...guard.protected_branches.filter((other) => other !== name),
        ...added,
      ];
    });
  return (
    <Section
      id="branches"
      title="Protected branches"
      about="A push to one of these is not everyday git. `*` is a wildcard."
    >
      <ListEditor
        label="Branch"
        placeholder="hotfix/*"
        imposed={imposed}
        entries={guard.protected_branches
          .filter((name) => !imposed.includes(name))
          .map((name) => ({ name }))}
        add={(name) => replace(name, [name])}
        remove={(name) => replace(name, [])}
      />
    </Section>
  );
}

export function Labels({ guard }: { guard: Guard }) {
  const [label, setLabel] = useState<Label>("prod");
  return (
    <Section
      id="labels"
      title="Labels"
      about="What a cluster, host or deployment is used for. Without a label Reins guesses prod from names such as `prod` or `live`, and else takes it as stage. `*` is a wildcard."
    >
      <ListEditor
        label="Cluster, host or deployment"
        placeholder="eu-cluster-*"
        entries={Object.entries(guard.labels).map(([name, given]) => ({
          name,
          detail: <Badge tone={given === "prod" ? "warn" : "plain"}>{given}</Badge>,
        }))}
        add={(name) =>
          changeSafeguards(({ guard }) => {
            guard.labels = { ...guard.labels, [name]: label };
          })
        }
        remove={(name) => changeSafeguards(({ guard }) => delete guard.labels[name])}
      >
        <Select
          label="Label"
          value={label}
          options={LABELS.map((value) => ({ value, label: value }))}
          onValue={setLabel}
        />
      </ListEditor>
    </Section>
  );
}
