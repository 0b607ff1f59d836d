import { useMutation } from "@tanstack/react-query";
import { Check, FolderGit2 } from "lucide-react";
import { useState } from "react";
import { changeRepo } from "../api/changes";
import { api } from "../api/client";
import { reload } from "../api/queries";
import type { Repo, RepoSettings } from "../api/types";
import { HostList } from "../sandbox/HostList";
import { Confirm } from "../shell/Modal";
import { Button } from "../ui/Button";
import { Checkbox, Field } from "../ui/Field";
import { ErrorNote } from "../ui/ProblemNote";

export function RepoForm({ repo }: { repo: Repo }) {
  const [edited, setEdited] = useState<string>();
  const [isRemoving, setRemoving] = useState(false);
  const setup = edited ?? repo.setup ?? "";
  const isChanged = setup.trim() !== (repo.setup ?? "");
  const save = useMutation({
    mutationFn: (change: RepoSettings) => changeRepo(repo.id, () => change),
  });
  const bringsEnv = (save.isPending ? save.variables.bring_env : null) ?? repo.bring_env ?? false;
  return (
    <section aria-label={repo.name} className="space-y-3 p-4">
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
        <Button look="quiet" size="small" className="-my-1 -mr-2" onClick={() => setRemoving(true)}>
          Remove
        </Button>
      </div>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate({ setup: setup.trim() || undefined });
        }}
      >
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
      </form>
      {repo.env_files.length > 0 && (
        <Checkbox checked={bringsEnv} onChecked={(bring) => save.mutate({ bring_env: bring })}>
          <span>
            Bring <code className="inline-code">{repo.env_files.join(", ")}</code> into new
            worktrees
          </span>
        </Checkbox>
      )}
      <ErrorNote error={save.error} />
      <HostList
        title="Hosts that its spaces can reach"
        hosts={repo.hosts ?? []}
        change={(edit) => changeRepo(repo.id, ({ hosts }) => ({ hosts: edit(hosts ?? []) }))}
      />
      {isRemoving && (
        <Confirm
          title={`Remove ${repo.name}?`}
          about="New spaces no longer offer it, and its settings are forgotten. Your checkout and the spaces that have it stay as they are."
          verb="Remove repo"
          onConfirm={() => api.removeRepo(repo.id).then(() => reload({ queryKey: ["workspace"] }))}
          onClose={() => setRemoving(false)}
        />
      )}
    </section>
  );
}
