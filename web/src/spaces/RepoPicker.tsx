import { Plus } from "lucide-react";
import { useState } from "react";
import { AddRepo } from "../repos/AddRepo";
import { Button } from "../ui/Button";
import { Checkbox } from "../ui/Field";
import type { RepoChoice } from "./useRepoChoice";

export function RepoPicker({ choice }: { choice: RepoChoice }) {
  const [adding, setAdding] = useState(false);
  return (
    <fieldset className="min-w-0 space-y-2">
      <legend className="sr-only">Repos</legend>
      <div className="flex h-6 items-center justify-between">
        <span aria-hidden className="font-medium">
          Repos
        </span>
        {!adding && (
          <Button look="quiet" size="small" className="-mr-2" onClick={() => setAdding(true)}>
            <Plus />
            Add a repo
          </Button>
        )}
      </div>
      {choice.repos.length > 0 && (
        <div className="max-h-48 divide-y overflow-y-auto rounded-lg border">
          {choice.repos.map((repo) => (
            <Checkbox
              key={repo.id}
              className="px-3 py-2 hover:bg-hover"
              checked={choice.isTicked(repo)}
              onChecked={(ticked) => choice.tick(repo, ticked)}
            >
              <span className="max-w-2/3 shrink-0 truncate">{repo.name}</span>
              <span className="truncate text-xs/5 text-faint" title={repo.path}>
                {repo.path}
              </span>
            </Checkbox>
          ))}
        </div>
      )}
      {choice.chosen.length === 0 && (
        <p className="text-xs text-faint">With no repo, the space gets an empty folder.</p>
      )}
      {choice.envOffers.map((repo) => (
        <Checkbox
          key={repo.id}
          className="rounded-lg bg-hover px-3 py-2"
          checked={choice.bringsEnv(repo)}
          onChecked={(bring) => choice.bringEnv(repo, bring)}
        >
          <span className="min-w-0 wrap-anywhere">
            Bring <code className="inline-code">{repo.env_files.join(", ")}</code> into the
            worktrees of {repo.name}
            <span className="block pt-0.5 text-xs text-faint">
              Tests may need it, but the agent could read its secrets. You are asked once, and can
              change it in Settings.
            </span>
          </span>
        </Checkbox>
      ))}
      {adding && (
        <AddRepo
          autoFocus
          onAdded={(repo) => {
            choice.tick(repo, true);
            setAdding(false);
          }}
        />
      )}
    </fieldset>
  );
}
