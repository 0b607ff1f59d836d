import type { ReactNode } from "react";

const TONES = {
  plain: "border-edge text-soft",
  good: "border-good/30 text-good",
  warn: "border-warn/35 text-warn",
  bad: "border-bad/30 text-bad",
};

export type Tone = keyof typeof TONES;

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span
      className={`inline-block shrink-0 rounded-full border bg-page px-1.5 font-sans text-[11px]/4 font-medium whitespace-nowrap tabular-nums ${TONES[tone]}`}
    >
      {children}
    </span>
  );
}
