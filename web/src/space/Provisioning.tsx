import { Check, RotateCw } from "lucide-react";
import { useCommand } from "../api/queries";
import type { SpaceSummary } from "../api/types";
import { useShell } from "../shell/context";
import type { View } from "../transcript/feed";
import type { Provisioning as State } from "../transcript/rows";
import { Button, Spinner } from "../ui/Button";
import { ErrorNote, ProblemNote } from "../ui/ProblemNote";

interface Props {
  space: SpaceSummary;
  state: State;
  progress: View["progress"];
}

export function Provisioning({ space, state, progress }: Props) {
  const { repos } = useShell().workspace;
  const command = useCommand(space.id);
  if (state.problem) {
    return (
      <>
        <ProblemNote title="The space could not be prepared" problem={state.problem}>
          <Button
            size="small"
            busy={command.isPending}
            onClick={() => command.send({ type: "resume" })}
          >
            <RotateCw />
            Retry
          </Button>
        </ProblemNote>
        <ErrorNote error={command.error} />
      </>
    );
  }
  return (
    <section aria-label="Preparing the space" className="space-y-2.5 rounded-xl border p-4">
      <h2 className="font-medium">Preparing the space</h2>
      {space.worktrees.map(({ repo, name }) => {
        const setup = repos.find(({ id }) => id === repo)?.setup;
        const isCopied = state.copied.includes(repo);
        const isDone = state.setUp.includes(repo) || (isCopied && !setup);
        const { phase = "Copying", done = 0, total = 0 } = progress[repo] ?? {};
        return (
          <div key={repo} className="flex items-center gap-2">
            {isDone ? <Check className="text-good" /> : <Spinner className="text-accent" />}
            <span className="max-w-1/2 shrink-0 truncate">{name}</span>
            <span className="flex-1 truncate text-faint first-letter:uppercase">
              {isDone ? "Ready" : isCopied ? `Running ${setup}` : phase}
            </span>
            {!isCopied && total > 0 && (
              <div
                role="progressbar"
                aria-label={name}
                aria-valuenow={done}
                aria-valuemax={total}
                className="h-1 w-1/4 overflow-hidden rounded-full bg-active"
              >
                <div
                  className="h-full bg-accent transition-[width]"
                  style={{ width: `${(100 * done) / total}%` }}
                />
              </div>
            )}
          </div>
        );
      })}
    </section>
  );
}
