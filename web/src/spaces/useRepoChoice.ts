// Which repos a new space gets, and the answers to the offer to bring their `.env` files.

import { useState } from "react";
import { changeRepo } from "../api/changes";
import { api } from "../api/client";
import { putSpace } from "../api/queries";
import type { CreateSpace, Repo } from "../api/types";
import { useShell } from "../shell/context";

export type RepoChoice = ReturnType<typeof useRepoChoice>;

export function useRepoChoice() {
  const { repos } = useShell().workspace;
  const [ticks, setTicks] = useState<Record<string, boolean>>({});
  const [envTicks, setEnvTicks] = useState<Record<string, boolean>>({});
  const isTicked = (repo: Repo) => ticks[repo.id] ?? true;
  const bringsEnv = (repo: Repo) => envTicks[repo.id] ?? false;
  const chosen = repos.filter(isTicked);
  const envOffers = chosen.filter((repo) => repo.env_files.length > 0 && repo.bring_env == null);

  /** Saves the answers first, since the worktrees are made as soon as the space is. */
  async function createSpace(request: Omit<CreateSpace, "repos">) {
    for (const repo of envOffers) {
      await changeRepo(repo.id, () => ({ bring_env: bringsEnv(repo) }));
    }
    const space = await api.createSpace({ ...request, repos: chosen.map((repo) => repo.id) });
    putSpace(space);
    return space;
  }

  return {
    repos,
    chosen,
    isTicked,
    tick: (repo: Repo, ticked: boolean) => setTicks((old) => ({ ...old, [repo.id]: ticked })),
    envOffers,
    bringsEnv,
    bringEnv: (repo: Repo, bring: boolean) => setEnvTicks((old) => ({ ...old, [repo.id]: bring })),
    createSpace,
  };
}
