import { useSafety } from "../api/queries";
import type { Action, Grant } from "../api/types";
import { Revealed } from "../text/Revealed";

export function ActionTitle({ action }: { action: Action }) {
  return useSafety().data?.actions.find(({ id }) => id === action)?.title ?? action;
}

/** What a grant covers. */
export function GrantText({ grant }: { grant: Grant }) {
  return (
    <>
      <ActionTitle action={grant.action} />,{" "}
      <code className="text-xs text-ink">
        <Revealed text={grant.target} />
      </code>
    </>
  );
}
