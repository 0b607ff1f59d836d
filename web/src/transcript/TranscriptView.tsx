import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import type { SpaceSummary } from "../api/types";
import { Markdown } from "../text/Markdown";
import { Button } from "../ui/Button";
import { AsideLine } from "./AsideLine";
import { RowContext } from "./context";
import { Message } from "./Message";
import { Reasoning } from "./Reasoning";
import { RunFooter, RunHeader } from "./RunEdges";
import { lastRun, type Row, type Transcript, tailRows } from "./rows";
import { Tool } from "./Tool";
import { useFollow } from "./useFollow";

interface Props {
  space: SpaceSummary;
  transcript: Transcript;
  /** When it changes, the view goes back to the end. */
  followSignal: number;
  /** Shown after the last row. */
  children: ReactNode;
}

const neverAdjust = () => false;

export function TranscriptView({ space, transcript, followSignal, children }: Props) {
  const viewport = useRef<HTMLElement>(null);
  const { isFollowing, follow, release } = useFollow(viewport);
  useEffect(() => {
    if (followSignal > 0) follow();
  }, [followSignal, follow]);

  const { settled } = transcript;
  const tail = tailRows(transcript);
  // The virtualizer goes over every row when this function changes, so it changes only with the keys.
  const tailKeys = JSON.stringify(tail.map((row) => row.key));
  const getItemKey = useMemo(() => {
    const keys: string[] = JSON.parse(tailKeys);
    return (index: number) => settled.get(index)?.key ?? keys[index - settled.size] ?? index;
  }, [settled, tailKeys]);

  const virtualizer = useVirtualizer({
    count: settled.size + tail.length,
    getScrollElement: () => viewport.current,
    getItemKey,
    estimateSize: () => 40,
    overscan: 10,
    paddingStart: 12,
    useFlushSync: false,
  });
  // While following, only `useFollow` scrolls; it would take a correction for the user's doing.
  virtualizer.shouldAdjustScrollPositionOnItemSizeChange = isFollowing ? neverAdjust : undefined;

  const context = useMemo(
    () => ({ space: space.id, toggled: new Map<string, boolean>(), onOpen: release }),
    [space.id, release],
  );
  const items = virtualizer.getVirtualItems();

  return (
    <div className="relative min-h-0 flex-1">
      <section
        ref={viewport}
        aria-label="Transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className="h-full overflow-y-auto -outline-offset-2 [overflow-anchor:none] md:[scrollbar-gutter:stable_both-edges]"
      >
        <div className="column pb-6">
          <div className="overflow-y-clip" style={{ height: virtualizer.getTotalSize() }}>
            <div style={{ transform: `translateY(${items[0]?.start ?? 0}px)` }}>
              <RowContext value={context}>
                {items.map(({ key, index }) => {
                  const row = settled.get(index) ?? tail[index - settled.size];
                  return (
                    <div key={key} ref={virtualizer.measureElement} data-index={index}>
                      {row && renderRow(row, transcript, space)}
                    </div>
                  );
                })}
              </RowContext>
            </div>
          </div>
          <div className="space-y-3 pt-3 empty:hidden">{children}</div>
        </div>
      </section>
      {!isFollowing && (
        <Button
          size="small"
          className="absolute bottom-3 left-1/2 -translate-x-1/2 shadow-soft"
          onClick={follow}
        >
          <ArrowDown />
          Jump to latest
        </Button>
      )}
    </div>
  );
}

function renderRow(row: Row, transcript: Transcript, space: SpaceSummary): ReactNode {
  switch (row.kind) {
    case "message":
      return <Message row={row} heldUntil={heldUntil(transcript, space)} />;
    case "text":
      return (
        <div className="py-1.5">
          <Markdown text={row.text} />
        </div>
      );
    case "reasoning": {
      const { rows, replied } = transcript.step;
      const isLive = lastRun(transcript)?.state === "live" && !replied && rows.at(-1) === row;
      return <Reasoning row={row} isLive={isLive} />;
    }
    case "tool": {
      const { cards, open } = transcript;
      const isWaiting = cards.some(({ run, call }) => run === open?.run && call === row.call.id);
      return <Tool row={row} isWaiting={isWaiting} />;
    }
    case "aside":
      return <AsideLine aside={row.aside} />;
    case "notice":
      return <p className="py-1.5 text-warn">{row.text}</p>;
    case "header":
    case "footer": {
      const run = transcript.runs.get(row.run - 1);
      if (!run) return null;
      if (row.kind === "header") return <RunHeader run={run} />;
      const isLast = run === lastRun(transcript);
      const isWaiting = transcript.cards.some((card) => card.run === run.id);
      return <RunFooter run={run} space={space} isLast={isLast} isWaiting={isWaiting} />;
    }
  }
}

function heldUntil(transcript: Transcript, space: SpaceSummary): string {
  if (transcript.provisioning.state !== "ready") return "the space is ready";
  if (space.status === "needs_model") return "a model is set up";
  if (lastRun(transcript)?.state === "paused") return "the run resumes";
  return "the agent's next step";
}
