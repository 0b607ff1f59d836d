import { GitBranch } from "lucide-react";
import type { RepoChanges, SpaceSummary } from "../api/types";
import { DiffStat } from "../text/DiffView";
import { plural } from "../text/format";
import { Revealed } from "../text/Revealed";
import { CopyButton } from "../ui/CopyButton";
import { ProblemNote } from "../ui/ProblemNote";
import { useOpen } from "./context";
import { Disclosure } from "./Disclosure";

/** With more files than this, the list starts shut. */
const SHORT_LIST = 6;

interface Props {
  run: number;
  space: SpaceSummary;
  published: RepoChanges;
}

/** How a worktree differs from the start of its space, and where to find that in the user's repo. */
export function Changes({ run, space, published: { repo, changes } }: Props) {
  const [isOpen, toggle] = useOpen(`changes.${run}.${repo}`, changes.file_count <= SHORT_LIST);
  const name = space.worktrees.find((worktree) => worktree.repo === repo)?.name;
  const unlisted = changes.file_count - changes.files.length;
  return (
    <>
      {changes.file_count > 0 && (
        <div className="divide-y overflow-hidden rounded-lg border">
          <Disclosure isOpen={isOpen} onToggle={toggle} boxed>
            <GitBranch className="text-faint" />
            <span className="flex-1 truncate font-medium text-ink">
              {plural(changes.file_count, "file")} changed in {name}
            </span>{" "}
            <span className="flex items-center">
              <DiffStat added={changes.added} removed={changes.removed} />
            </span>
          </Disclosure>
          {isOpen && (
            <ul className="py-1.5 pr-8.5 pl-8.5 text-xs/5.5">
              {changes.files.map((file) => (
                <li key={file.path} className="flex items-center gap-2">
                  <span className="truncate font-mono" title={file.path}>
                    <Revealed text={file.path} />
                  </span>
                  <span className="flex-1 text-faint">{file.kind !== "modified" && file.kind}</span>
                  <DiffStat added={file.added} removed={file.removed} />
                </li>
              ))}
              {unlisted > 0 && <li className="text-faint">and {plural(unlisted, "other file")}</li>}
            </ul>
          )}
          {!changes.not_updated && (
            <div className="flex items-center gap-2 bg-sunken py-0.5 pr-1.25 pl-3 text-xs text-faint">
              <p className="min-w-0 flex-1 py-1 wrap-anywhere">
                In your repo, on the branch{" "}
                <span className="font-mono text-soft">{space.branch}</span>
              </p>
              <CopyButton text={space.branch} label="Copy the branch name" />
            </div>
          )}
        </div>
      )}
      {changes.not_updated && (
        <ProblemNote
          tone="warn"
          title={`The branch ${space.branch} was not updated in ${name}`}
          problem={changes.not_updated}
        />
      )}
    </>
  );
}
