import { useMutation } from "@tanstack/react-query";
import { Check, FolderGit2 } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { putRepo } from "../api/queries";
import type { Repo, RepoSettings } from "../api/types";
import { Button } from "../ui/Button";
import { Checkbox, Field } from "../ui/Field";
import { ErrorNote } from "../ui/ProblemNote";

export function RepoForm({ repo }: { repo: Repo }) {
  const [edited, setEdited] = useState<string>();
  const setup = edited ?? repo.setup ?? "";
  const isChanged = setup.trim() !== (repo.setup ?? "");
  const save = useMutation({
    mutationFn: (change: RepoSettings) =>
      api.setRepoSettings(repo.id, { bring_env: repo.bring_env, setup: repo.setup, ...change }),
    onSuccess: putRepo,
  });
  const bringsEnv = (save.isPending ? save.variables.bring_env : null) ?? repo.bring_env ?? false;
  return (
    <form
      aria-label={repo.name}
      className="space-y-3 p-4"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate({ setup: setup.trim() || undefined });
      }}
    >
      <div className="flex items-center gap-2">
        <FolderGit2 className="text-faint" />
        <h3 className="max-w-2/3 shrink-0 truncate font-medium">{repo.name}</h3>
        <span className="truncate text-xs text-faint" title={repo.path}>
          {repo.path}
        </span>
        <span role="status" className="ml-auto flex shrink-0 items-center gap-1 text-xs text-good">
          {save.isSuccess && !isChanged && (
            <>
              <Check />
              Saved
            </>
          )}
        </span>
      </div>
      <Field
        label="Setup command"
        optional
        placeholder="npm ci"
        className="font-mono text-xs"
        help="Runs in each new worktree, before the agent starts."
        value={setup}
        onValue={setEdited}
        action={
          <Button type="submit" disabled={!isChanged || save.isPending}>
            Save
          </Button>
        }
      />
      {repo.env_files.length > 0 && (
        <Checkbox checked={bringsEnv} onChecked={(bring) => save.mutate({ bring_env: bring })}>
          <span>
            Bring <code className="inline-code">{repo.env_files.join(", ")}</code> into new
            worktrees
          </span>
        </Checkbox>
      )}
      <ErrorNote error={save.error} />
    </form>
  );
}
