// The top and the bottom of a run's message.

import { Link } from "@tanstack/react-router";
import { CircleStop, Hand, Play } from "lucide-react";
import { useEffect, useState } from "react";
import { useCommand } from "../api/queries";
import type { SpaceSummary } from "../api/types";
import { clock } from "../text/format";
import { Button, Spinner } from "../ui/Button";
import { Logo } from "../ui/Placeholder";
import { ErrorNote, ProblemNote } from "../ui/ProblemNote";
import { Changes } from "./Changes";
import type { Run } from "./rows";
import { UsageText } from "./UsageText";

export function RunHeader({ run }: { run: Run }) {
  return (
    <div className="flex items-center gap-2 pt-2 pb-1.5">
      <Logo className="size-4.5" />
      <h2 className="font-medium">@{run.agent}</h2>
      <span className="text-xs text-faint">{clock(run.startedAt)}</span>
    </div>
  );
}

interface Props {
  run: Run;
  space: SpaceSummary;
  isLast: boolean;
  isWaiting: boolean;
}

export function RunFooter({ run, space, isLast, isWaiting }: Props) {
  const command = useCommand(space.id);
  const isPaused = run.state === "paused";
  return (
    <div className="space-y-2.5 pt-2 pb-3">
      {run.retry && <Retry key={run.retry.until} retry={run.retry} />}
      {(isPaused || run.state === "failed") && (
        <ProblemNote
          title={isPaused ? "The run is paused" : "The run failed"}
          tone={isPaused ? "warn" : "bad"}
          problem={run.problem ?? { message: "No cause was recorded." }}
        >
          {isLast && (
            <>
              <Button
                size="small"
                busy={command.isPending}
                onClick={() => command.send({ type: "resume" })}
              >
                <Play />
                Resume
              </Button>
              {!isPaused && (
                <Link to="/settings" className="self-center px-1 text-xs text-soft hover:text-ink">
                  Open Settings
                </Link>
              )}
            </>
          )}
        </ProblemNote>
      )}
      <ErrorNote error={command.error} />
      {run.changes?.map((changes) => (
        <Changes key={changes.repo} run={run.id} space={space} published={changes} />
      ))}
      <p className="flex flex-wrap items-center gap-x-3 gap-y-1 text-xs text-faint">
        {run.state === "live" && (
          <span className="flex items-center gap-1.5 text-soft">
            {isWaiting ? <Hand className="text-warn" /> : <Spinner className="text-accent" />}
            {isWaiting ? "Waiting for you" : "Working"}
          </span>
        )}
        {run.state === "stopped" && (
          <span className="flex items-center gap-1.5 font-medium text-soft">
            <CircleStop />
            Stopped
          </span>
        )}
        {run.state === "done" && <span className="text-soft">Done</span>}
        <span className="wrap-anywhere">{run.models.join(", ")}</span>
        <UsageText usage={run.usage} />
      </p>
    </div>
  );
}

function Retry({ retry }: { retry: NonNullable<Run["retry"]> }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 500);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.ceil((retry.until - now) / 1000);
  const when = seconds > 0 ? `in ${seconds} s` : "now";
  return (
    <ProblemNote
      tone="warn"
      title={`Trying again ${when} (retry ${retry.attempt})`}
      problem={{ message: retry.problem.message }}
    />
  );
}
