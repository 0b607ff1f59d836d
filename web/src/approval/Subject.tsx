// Exactly what an approval would allow, with nothing out of sight that the user is not told of.

import { ArrowDown } from "lucide-react";
import { memo, type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import type { Card, Operation } from "../api/types";
import { DiffView } from "../text/DiffView";
import { parseDiff } from "../text/diff";
import { plural } from "../text/format";
import { Revealed } from "../text/Revealed";

function target(operation: Operation): string {
  switch (operation.type) {
    case "shell":
      return operation.command;
    case "read":
    case "write":
      return operation.path;
    case "fetch":
      return operation.url;
    case "jobs":
      return "The background jobs of this space";
  }
}

export const Subject = memo(({ card }: { card: Card }) => {
  const { operation } = card;
  const text = target(operation);
  const diff = useMemo(() => parseDiff(card.diff ?? ""), [card.diff]);
  const size = card.diff
    ? plural(diff.lines.length, "line")
    : `${plural(text.split("\n").length, "line")}, ${plural(text.length, "character")}`;
  return (
    <>
      <Scroller size={size}>
        <pre className="px-3 py-2 font-mono text-xs/5 whitespace-pre-wrap wrap-anywhere [tab-size:4]">
          <Revealed text={text} />
        </pre>
        {card.diff && (
          <div className="border-t">
            <DiffView lines={diff.lines} renderText={(line) => <Revealed text={line} />} />
          </div>
        )}
      </Scroller>
      {operation.type === "shell" && (
        <p className="mb-1 flex text-xs text-soft">
          <span className="w-9 shrink-0 text-faint">In</span>
          <span className="min-w-0 wrap-anywhere">
            <Revealed text={operation.cwd} />
          </span>
        </p>
      )}
    </>
  );
});

/** Says so when it holds more than it shows, since scroll bars are often invisible. */
function Scroller({ size, children }: { size: string; children: ReactNode }) {
  const viewport = useRef<HTMLDivElement>(null);
  const [rest, setRest] = useState<"none" | "below" | "above">("none");
  useEffect(() => {
    const element = viewport.current;
    if (!element) return;
    const measure = () => {
      const hidden = element.scrollHeight - element.clientHeight;
      setRest(hidden <= 1 ? "none" : hidden - element.scrollTop > 2 ? "below" : "above");
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure);
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, []);
  return (
    <div className="overflow-hidden rounded-lg border bg-sunken">
      <div
        ref={viewport}
        tabIndex={rest === "none" ? undefined : 0}
        className="max-h-[28dvh] overflow-y-auto -outline-offset-2"
      >
        {children}
      </div>
      {rest !== "none" && (
        <p
          className={`flex items-center gap-1.5 border-t px-3 py-1 text-xs ${rest === "below" ? "bg-warn/8 font-medium text-warn" : "text-faint"}`}
        >
          {rest === "below" && <ArrowDown />}
          {rest === "below" ? "More below: scroll to read it all" : "That is all"} ({size}).
        </p>
      )}
    </div>
  );
}
