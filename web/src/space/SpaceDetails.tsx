// Where a space lives and what it has cost: in the header, and in full behind its button.

import * as Popover from "@radix-ui/react-popover";
import { Folder, GitBranch, Info } from "lucide-react";
import type { SpaceSummary } from "../api/types";
import { Ports } from "../sandbox/Ports";
import { UsageText } from "../transcript/UsageText";
import { Button } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";

export function SpaceDetails({ space, lastResult }: { space: SpaceSummary; lastResult: number }) {
  const hasBranch = space.worktrees.length > 0;
  const [path] = space.paths;
  const place = hasBranch ? "Worktree" : "Folder";
  return (
    <div className="flex flex-1 items-center justify-end gap-3 text-xs text-faint">
      {hasBranch && (
        <span className="mr-auto hidden max-w-64 items-center gap-1.5 lg:flex" title={space.branch}>
          <GitBranch />
          <span className="truncate">{space.branch}</span>
        </span>
      )}
      {path && (
        <span className="hidden items-center gap-1.5 xl:flex" title={path}>
          <Folder />
          {/* Right to left, so that the start of the path is what gets cut. */}
          <span dir="rtl" className="max-w-56 truncate">
            <bdi dir="ltr">{path}</bdi>
          </span>
          <CopyButton text={path} label="Copy the path" />
        </span>
      )}
      <Ports space={space.id} lastResult={lastResult} />
      <UsageText usage={space.usage} />
      <Popover.Root>
        <Popover.Trigger asChild>
          <Button look="quiet" size="icon" aria-label="Space details">
            <Info />
          </Button>
        </Popover.Trigger>
        <Popover.Portal>
          <Popover.Content
            aria-label="Space details"
            align="end"
            sideOffset={6}
            collisionPadding={12}
            className="w-[min(26rem,calc(100vw-1.5rem))] animate-appear divide-y rounded-lg border bg-raised shadow-float"
          >
            {hasBranch && <Detail label="Branch" value={space.branch} />}
            {space.paths.map((value) => (
              <Detail key={value} label={place} value={value} />
            ))}
          </Popover.Content>
        </Popover.Portal>
      </Popover.Root>
    </div>
  );
}

function Detail({ label, value }: { label: string; value: string }) {
  return (
    <div className="flex items-center gap-2 py-2 pr-2 pl-3">
      <div className="min-w-0 flex-1 text-xs/5">
        <p className="text-faint">{label}</p>
        <p className="font-mono wrap-anywhere">{value}</p>
      </div>
      <CopyButton text={value} label={`Copy the ${label.toLowerCase()}`} />
    </div>
  );
}
