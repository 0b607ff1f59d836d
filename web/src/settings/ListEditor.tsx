// A list in Settings. Each addition and removal is saved at once.

import { useMutation } from "@tanstack/react-query";
import { Lock, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Revealed } from "../text/Revealed";
import { Button } from "../ui/Button";
import { ErrorNote } from "../ui/ProblemNote";

interface Props {
  /** Names the field for a new entry. */
  label: string;
  placeholder: string;
  entries: readonly { name: string; detail?: ReactNode }[];
  /** Entries that the organisation has set. */
  imposed?: readonly string[];
  /** More controls for a new entry. */
  children?: ReactNode;
  add: (name: string) => Promise<unknown>;
  remove: (name: string) => Promise<unknown>;
}

const ROW = "flex min-h-10 items-center gap-2 py-1 pr-1.5 pl-3";

export function ListEditor({
  label,
  placeholder,
  entries,
  imposed = [],
  children,
  add,
  remove,
}: Props) {
  const [typed, setTyped] = useState("");
  const saving = useMutation({ mutationFn: (save: () => Promise<unknown>) => save() });

  async function addTyped() {
    await add(typed.trim());
    setTyped((now) => (now === typed ? "" : now));
  }

  return (
    <div className="boxed">
      {entries.length + imposed.length > 0 && (
        <ul className="divide-y">
          {[...new Set(imposed)].map((name) => (
            <li key={`imposed.${name}`} className={ROW}>
              <Name name={name} />
              <span className="text-xs text-faint">Set by your organisation</span>
              <Lock className="mx-1.75 text-faint" />
            </li>
          ))}
          {entries.map(({ name, detail }) => (
            <li key={name} className={ROW}>
              <Name name={name} />
              {detail}
              <Button
                look="quiet"
                size="icon"
                aria-label={`Remove ${name}`}
                // The second half of a double click would remove the entry that moved up.
                onClick={(event) => event.detail < 2 && saving.mutate(() => remove(name))}
              >
                <X />
              </Button>
            </li>
          ))}
        </ul>
      )}
      <form
        className="space-y-2 p-2"
        onSubmit={(event) => {
          event.preventDefault();
          saving.mutate(addTyped);
        }}
      >
        <div className="flex flex-wrap items-center justify-end gap-2">
          <input
            aria-label={label}
            placeholder={placeholder}
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            className="input flex-1 basis-36 font-mono text-xs"
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
          {children}
          <Button type="submit" disabled={!typed.trim()}>
            Add
          </Button>
        </div>
        <ErrorNote error={saving.error} />
      </form>
    </div>
  );
}

function Name({ name }: { name: string }) {
  return (
    <code className="min-w-0 flex-1 text-xs wrap-anywhere">
      <Revealed text={name} />
    </code>
  );
}
