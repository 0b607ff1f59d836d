// Settings → Agent safety → Exceptions: where the user has told Reins not to ask.

import { useQuery } from "@tanstack/react-query";
import { useSafeguardsChange } from "../api/changes";
import { api } from "../api/client";
import { useCommand } from "../api/queries";
import type { Grant } from "../api/types";
import { Section, WithSafety } from "../settings/Section";
import { SpaceName } from "../spaces/SpaceName";
import { clock } from "../text/format";
import { Button } from "../ui/Button";
import { ErrorNote } from "../ui/ProblemNote";
import { GrantText } from "./GrantText";

/** A grant expires without an event. */
const POLL_INTERVAL = 60_000;

export function Exceptions() {
  const grants = useQuery({
    queryKey: ["grants"],
    queryFn: api.grants,
    staleTime: 0,
    refetchInterval: POLL_INTERVAL,
  });
  return (
    <>
      <Section
        id="grants"
        title="Approved for 8 hours"
        about="Each covers one action, for one target, in one space."
      >
        <ErrorNote error={grants.error} />
        {grants.data && (
          <ul className="boxed">
            {grants.data.map((grant) => (
              <GrantItem key={grant.id} grant={grant} />
            ))}
            {grants.data.length === 0 && (
              <li className="px-3 py-2.5 text-faint">None at present.</li>
            )}
          </ul>
        )}
      </Section>
      <Section id="warnings" title="Mode warnings" about="Unrestricted warns every time.">
        <WithSafety>
          {({ safeguards }) => <FullWarning isOn={safeguards.warn_before_full} />}
        </WithSafety>
      </Section>
    </>
  );
}

function GrantItem({ grant }: { grant: Grant }) {
  const command = useCommand(grant.space);
  return (
    <li className="space-y-2 px-3 py-2.5">
      <div className="flex items-center gap-3">
        <div className="min-w-0 flex-1 wrap-anywhere">
          <p>
            <GrantText grant={grant} />
          </p>
          <p className="text-xs text-soft">
            In <SpaceName space={grant.space} />, until {clock(grant.expires_at)}
          </p>
        </div>
        <Button
          size="small"
          busy={command.isPending}
          onClick={() => command.send({ type: "revoke_grant", grant: grant.id })}
        >
          Revoke
        </Button>
      </div>
      <ErrorNote error={command.error} />
    </li>
  );
}

function FullWarning({ isOn }: { isOn: boolean }) {
  const saving = useSafeguardsChange();
  const askAgain = () =>
    saving.mutate((safeguards) => {
      safeguards.warn_before_full = true;
    });
  return (
    <>
      <div className="flex min-h-12 items-center gap-3 rounded-xl border px-3 py-2">
        <p role="status" className="flex-1">
          {isOn
            ? "Reins warns before a space goes into Full."
            : "You have switched off the warning before Full."}
        </p>
        {!isOn && (
          <Button size="small" busy={saving.isPending} onClick={askAgain}>
            Ask again
          </Button>
        )}
      </div>
      <ErrorNote error={saving.error} />
    </>
  );
}
