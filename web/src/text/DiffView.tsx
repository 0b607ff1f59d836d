import type { ReactNode } from "react";
import type { DiffLine } from "./diff";

const LOOKS: Record<DiffLine["kind"], { sign: string; className: string }> = {
  added: { sign: "+", className: "bg-good/9" },
  removed: { sign: "−", className: "bg-bad/9" },
  context: { sign: "", className: "" },
  note: { sign: "", className: "text-faint" },
};

interface Props {
  lines: DiffLine[];
  renderText: (text: string) => ReactNode;
}

export function DiffView({ lines, renderText }: Props) {
  return (
    <div className="py-1 font-mono text-xs/5 [tab-size:4]">
      {lines.map(({ index, kind, text, number }) => (
        <div key={index} className={`flex ${LOOKS[kind].className}`}>
          <span aria-hidden className="w-11 shrink-0 text-right text-faint select-none">
            {number}
          </span>
          <span className="w-6 shrink-0 text-center text-soft select-none">{LOOKS[kind].sign}</span>
          <span className="min-w-0 flex-1 pr-3 whitespace-pre-wrap wrap-anywhere">
            {renderText(text)}
          </span>
        </div>
      ))}
    </div>
  );
}

export function DiffStat({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="flex shrink-0 gap-1.5 text-xs tabular-nums">
      {added > 0 && <span className="text-good">+{added}</span>}
      {removed > 0 && <span className="text-bad">−{removed}</span>}
    </span>
  );
}
