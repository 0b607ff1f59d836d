import { CircleAlert, TriangleAlert } from "lucide-react";
import { createElement, type ReactNode } from "react";
import { problemOf } from "../api/client";
import type { Problem } from "../api/types";

/** A sentence in which backticks mark commands and names. */
export function Sentence({ text }: { text: string }) {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, key) =>
      key % 2 ? createElement("code", { key, className: "inline-code" }, part) : part,
    );
}

interface Props {
  problem: Problem;
  title?: ReactNode;
  tone?: "bad" | "warn";
  /** Buttons that offer the way out. */
  children?: ReactNode;
}

export function ProblemNote({ problem, title, tone = "bad", children }: Props) {
  const isBad = tone === "bad";
  return (
    <div
      role={isBad ? "alert" : undefined}
      className={`flex gap-2.5 rounded-lg border px-3 py-2.5 text-left text-sm ${isBad ? "border-bad/25 bg-bad/5" : "border-warn/25 bg-warn/5"}`}
    >
      {isBad ? (
        <CircleAlert className="mt-0.75 text-bad" />
      ) : (
        <TriangleAlert className="mt-0.75 text-warn" />
      )}
      <div className="min-w-0 flex-1 space-y-0.5 wrap-anywhere">
        {title && <p className="font-medium text-ink">{title}</p>}
        <p className="whitespace-pre-wrap text-ink">
          <Sentence text={problem.message} />
        </p>
        {problem.hint && (
          <p className="text-soft">
            <Sentence text={problem.hint} />
          </p>
        )}
        {children && <div className="flex gap-2 pt-2">{children}</div>}
      </div>
    </div>
  );
}

export function ErrorNote({ error }: { error: Error | null }) {
  return error && <ProblemNote problem={problemOf(error)} />;
}
