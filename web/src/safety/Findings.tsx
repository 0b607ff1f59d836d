import type { Finding } from "../api/types";
import { Revealed } from "../text/Revealed";
import { Badge } from "../ui/Badge";

/** A reason quotes the agent's own words, so nothing in it may be hidden either. */
export function Reason({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one text never move
    <span key={index} className={index % 2 ? "inline-code" : undefined}>
      <Revealed text={part} />
    </span>
  ));
}

export function MostDangerous() {
  return <Badge tone="bad">most dangerous</Badge>;
}

export function Findings({ findings }: { findings: readonly Finding[] }) {
  const seen = new Set<string>();
  const distinct = findings.filter(({ reason }) => !seen.has(reason) && seen.add(reason));
  return (
    <ul>
      {distinct.map(({ reason, tier }) => (
        <li key={reason}>
          <Reason text={reason} />. {tier === "critical" && <MostDangerous />}
        </li>
      ))}
    </ul>
  );
}
