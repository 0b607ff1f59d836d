// Users see four tiers. The fifth, `critical`, is Always ask with a mark.

import type { ModeVerdict, Tier } from "../api/types";
import { Badge, type Tone } from "../ui/Badge";
import { Checkbox } from "../ui/Field";
import { Select } from "../ui/Select";
import { MostDangerous } from "./Findings";

const ORDER: readonly Tier[] = ["free", "auto", "always", "critical", "forbidden"];

export const TIER_NAMES: Record<Tier, string> = {
  free: "No questions",
  auto: "Ask in Auto",
  always: "Always ask",
  critical: "Always ask",
  forbidden: "Forbidden",
};

const VERDICTS: Record<ModeVerdict, [name: string, tone: Tone]> = {
  run: ["runs", "good"],
  ask: ["asks", "warn"],
  deny: ["refuses", "bad"],
};

export function tierText(tier: Tier): string {
  return tier === "critical" ? `${TIER_NAMES[tier]}, most dangerous` : TIER_NAMES[tier];
}

export function TierName({ tier }: { tier: Tier }) {
  return (
    <span>
      {TIER_NAMES[tier]} {tier === "critical" && <MostDangerous />}
    </span>
  );
}

export function Verdict({ verdict }: { verdict: ModeVerdict }) {
  const [name, tone] = VERDICTS[verdict];
  return <Badge tone={tone}>{name}</Badge>;
}

interface Props {
  label: string;
  tier: Tier;
  minimum?: Tier;
  /** Whether Always ask comes with the mark at first. */
  marksAtFirst?: boolean;
  onTier: (tier: Tier) => void;
}

export function TierPicker({ label, tier, minimum = "free", marksAtFirst, onTier }: Props) {
  const isAllowed = (each: Tier) => ORDER.indexOf(each) >= ORDER.indexOf(minimum);
  const shown = tier === "critical" ? "always" : tier;
  const alwaysAsk = marksAtFirst || !isAllowed("always") ? "critical" : "always";
  const stored = (each: Tier) => (each === "always" ? alwaysAsk : each);
  return (
    <div className="flex shrink-0 items-center gap-3">
      {shown === "always" && (
        <Checkbox
          className={`text-xs/5 ${tier === "critical" ? "text-bad" : "text-soft"}`}
          checked={tier === "critical"}
          disabled={!isAllowed("always")}
          onChecked={(marked) => onTier(marked ? "critical" : "always")}
        >
          <span>
            most dangerous<span className="sr-only">: {label}</span>
          </span>
        </Checkbox>
      )}
      <Select
        label={label}
        value={shown}
        disabled={minimum === "forbidden"}
        options={ORDER.filter((each) => each !== "critical")
          .toReversed()
          .map((value) => ({
            value,
            label: TIER_NAMES[value],
            disabled: !isAllowed(stored(value)),
          }))}
        onValue={(picked) => onTier(stored(picked))}
      />
    </div>
  );
}
