import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api } from "../api/client";
import type { CheckReport, Mode } from "../api/types";
import { MODES } from "../modes/looks";
import { ErrorNote } from "../ui/ProblemNote";
import { Reason } from "./Findings";
import { ActionTitle } from "./GrantText";
import { TierName, Verdict } from "./tiers";

/** A command is checked once the typing has paused for this many milliseconds. */
const TYPING_PAUSE = 200;

export function Checker() {
  const [typed, setTyped] = useState("");
  const [command, setCommand] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setCommand(typed.trim()), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [typed]);
  // A query, so that the verdict follows each change to the settings.
  const { data, error } = useQuery({
    queryKey: ["check", command],
    queryFn: () => api.check(command),
    enabled: command !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <>
      <textarea
        aria-label="Command to check"
        placeholder="git push --force origin main"
        rows={2}
        autoCapitalize="off"
        spellCheck={false}
        className="input block h-auto py-2 font-mono text-xs/5"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <ErrorNote error={error} />
      <div
        role="status"
        aria-busy={data && command !== "" && data.command !== typed.trim()}
        className="aria-busy:opacity-60"
      >
        {command && data && <Report report={data} />}
      </div>
    </>
  );
}

function Report({ report }: { report: CheckReport }) {
  return (
    <div className="boxed">
      <dl className="grid grid-cols-4 gap-2 px-3 py-2.5 max-sm:grid-cols-[repeat(4,auto)]">
        {(Object.keys(MODES) as Mode[]).map((mode) => (
          <div key={mode}>
            <dt className="text-xs text-faint">{MODES[mode].name}</dt>
            <dd>
              <Verdict verdict={report.modes[mode]} />
            </dd>
          </div>
        ))}
      </dl>
      <div className="space-y-1 px-3 py-2.5">
        <p className="flex flex-wrap gap-x-3 font-medium">
          <TierName tier={report.tier} />
          <span className="font-normal text-soft">Runs {report.sandbox} the sandbox</span>
        </p>
        <ul className="text-xs/5 text-soft wrap-anywhere">
          {report.actions.map(({ id, reason }) => (
            <li key={`${id} ${reason}`}>
              <span className="text-ink">
                <ActionTitle action={id} />:
              </span>{" "}
              <Reason text={reason} />.
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
