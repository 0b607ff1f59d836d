// The server replaces safeguards and a repo's settings whole. So a change is a function, applied to
// a copy fetched just now, one tab at a time: what this tab last saw may be out of date.

import { useMutation } from "@tanstack/react-query";
import { ApiError, api } from "./client";
import { putRepo, queryClient } from "./queries";
import type { Repo, RepoSettings, Safeguards } from "./types";

const LOCK = "reins.settings";

/** Edits the safeguards in place. */
export type Change = (safeguards: Safeguards) => void;

export async function changeSafeguards(change: Change) {
  await navigator.locks.request(LOCK, async () => {
    const { safeguards } = await api.safety();
    change(safeguards);
    queryClient.setQueryData(["safety"], await api.setSafeguards(safeguards));
  });
}

export function useSafeguardsChange() {
  return useMutation({ mutationFn: changeSafeguards });
}

/** `change` returns the settings that are to differ. */
export async function changeRepo(id: string, change: (repo: Repo) => RepoSettings) {
  await navigator.locks.request(LOCK, async () => {
    const repo = (await api.workspace()).repos.find((each) => each.id === id);
    if (!repo) {
      throw new ApiError({ message: "That repo has been removed.", hint: "Add it again." }, 404);
    }
    const { bring_env, setup, hosts } = repo;
    putRepo(await api.setRepoSettings(id, { bring_env, setup, hosts, ...change(repo) }));
  });
}
