import {
  Circle,
  CircleAlert,
  CircleDashed,
  CirclePause,
  CircleStop,
  Hand,
  LoaderCircle,
  type LucideIcon,
  Unplug,
} from "lucide-react";
import type { Status } from "../api/types";

const LOOKS: Record<Status, [label: string, icon: LucideIcon, className: string]> = {
  provisioning: ["Preparing", CircleDashed, "animate-pulse text-accent"],
  provision_failed: ["Could not be prepared", CircleAlert, "text-bad"],
  needs_model: ["Needs a model", Unplug, "text-warn"],
  working: ["Working", LoaderCircle, "animate-spin text-accent"],
  waiting: ["Waiting for you", Hand, "text-warn"],
  paused: ["Paused", CirclePause, "text-warn"],
  idle: ["Idle", Circle, "text-faint opacity-60"],
  stopped: ["Stopped", CircleStop, "text-faint"],
  failed: ["Failed", CircleAlert, "text-bad"],
};

export function StatusIcon({ status }: { status: Status }) {
  const [label, Icon, className] = LOOKS[status] ?? LOOKS.idle;
  return (
    <span role="img" aria-label={label} title={label}>
      <Icon className={className} />
    </span>
  );
}
