import { Link } from "@tanstack/react-router";
import { Inbox, Plus, Settings, SquarePen } from "lucide-react";
import { memo } from "react";
import type { SpaceSummary } from "../api/types";
import { StatusIcon } from "../spaces/StatusIcon";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Logo } from "../ui/Placeholder";
import { useShell } from "./context";

const ITEM =
  "flex h-7.5 items-center gap-2.5 rounded-md px-2 text-soft -outline-offset-2 hover:bg-hover aria-[current]:bg-active aria-[current]:text-ink pointer-coarse:h-10";

interface Props {
  onNavigate: () => void;
  onNewSpace: () => void;
}

const SpaceLink = memo(({ space, onClick }: { space: SpaceSummary; onClick: () => void }) => (
  <li>
    <Link to="/spaces/$space" params={{ space: space.id }} className={ITEM} onClick={onClick}>
      <StatusIcon status={space.status} />
      <span className="truncate" title={space.name}>
        {space.name}
      </span>
    </Link>
  </li>
));

export function Sidebar({ onNavigate, onNewSpace }: Props) {
  const { spaces, cards } = useShell();
  return (
    <nav aria-label="Workspace" className="flex h-full flex-col p-2">
      <div className="flex h-11 shrink-0 items-center gap-2 px-1.5 text-base font-semibold tracking-tight">
        <Logo className="size-5" />
        Reins
      </div>
      <Link to="/" className={`${ITEM} mt-1 shrink-0`} onClick={onNavigate}>
        <SquarePen />
        New request
      </Link>
      <Link to="/inbox" className={`${ITEM} mt-px shrink-0`} onClick={onNavigate}>
        <Inbox />
        <span className="flex-1">Inbox</span>{" "}
        {cards.length > 0 && <Badge tone="warn">{cards.length}</Badge>}
      </Link>
      <div className="mt-3 flex items-center justify-between pl-2">
        <h2 className="text-xs font-medium text-faint">Spaces</h2>
        <Button look="quiet" size="icon" aria-label="New space" onClick={onNewSpace}>
          <Plus />
        </Button>
      </div>
      {spaces.length === 0 && <p className="px-2 py-1 text-xs text-faint">No spaces yet.</p>}
      <ul aria-label="Spaces" className="min-h-0 flex-1 space-y-px overflow-y-auto">
        {spaces.map((space) => (
          <SpaceLink key={space.id} space={space} onClick={onNavigate} />
        ))}
      </ul>
      <Link to="/settings" className={`${ITEM} mt-2 shrink-0`} onClick={onNavigate}>
        <Settings />
        Settings
      </Link>
    </nav>
  );
}
