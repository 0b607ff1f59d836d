import { useMutation } from "@tanstack/react-query";
import { Hand } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { ApiError, api } from "../api/client";
import type { Answer, Card, Operation } from "../api/types";
import { isEnter } from "../ui/keys";
import { ErrorNote, Sentence } from "../ui/ProblemNote";
import { Subject } from "./Subject";
import { useNumberKeys } from "./useNumberKeys";

/** For this many milliseconds a new card takes no answer: one that early was meant for another. */
const ARMING_DELAY = 500;

const WISHES: Record<Operation["type"], string> = {
  shell: "run a command",
  read: "read a path",
  write: "change a file",
  fetch: "fetch an address",
  jobs: "manage its background jobs",
};

interface Props {
  card: Card;
  onLate: (error: ApiError) => void;
  /** Follows the heading. */
  children: ReactNode;
}

export function ApprovalCard({ card, onLate, children }: Props) {
  const section = useRef<HTMLElement>(null);
  const [note, setNote] = useState("");
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_DELAY);
    return () => clearTimeout(timer);
  }, []);

  const answering = useMutation({
    mutationFn: ({ id, answer }: { id: string; answer: Answer }) => api.answer(card.id, id, answer),
    onError: (error) => isLate(error) && onLate(error),
  });
  const canAnswer = isArmed && !answering.isPending && !answering.isSuccess;

  function choose(number: number) {
    const answers: Answer[] = [
      { type: "deny", note: note.trim() || undefined },
      { type: "approve" },
    ];
    const answer = answers[number - 1];
    if (canAnswer && answer) answering.mutate({ id: crypto.randomUUID(), answer });
  }
  useNumberKeys(choose, () => section.current?.focus());

  const option = (number: number, className: string) => (
    <button
      type="button"
      disabled={!canAnswer}
      aria-keyshortcuts={String(number)}
      className={`flex h-8 shrink-0 items-center gap-2 rounded-md pr-3 pl-1.5 font-medium transition-opacity disabled:opacity-60 pointer-coarse:h-10 ${className}`}
      // However slow a double click is, its second half answers nothing.
      onClick={(event) => event.detail < 2 && choose(number)}
    >
      <kbd className="grid size-5 place-items-center rounded border border-current/30 font-sans text-xs">
        {number}
      </kbd>{" "}
      {card.options[number - 1]}
    </button>
  );

  return (
    <section
      ref={section}
      tabIndex={-1}
      aria-label="Approval"
      className="animate-appear space-y-2.5 rounded-xl border border-warn/45 bg-raised p-3 shadow-soft outline-warn/60"
    >
      <div className="flex items-center gap-2">
        <Hand className="text-warn" />
        <h2 className="flex-1 font-medium">
          @{card.agent} wants to {WISHES[card.operation.type]}
        </h2>
        {children}
      </div>
      <Subject card={card} />
      <p className="flex text-xs text-soft">
        <span className="w-9 shrink-0 text-faint">Why</span>
        <span>
          <Sentence text={card.reason} />
        </span>
      </p>
      {!isLate(answering.error) && <ErrorNote error={answering.error} />}
      <div className="flex flex-wrap gap-2">
        <input
          aria-label="Note to the agent, if you deny"
          placeholder="If you deny: what should it do instead?"
          className="input w-auto flex-1 basis-full border-line sm:basis-0"
          value={note}
          onChange={(event) => setNote(event.target.value)}
          onKeyDown={(event) => isEnter(event) && note.trim() && choose(1)}
        />
        {option(1, "flex-1 border border-edge enabled:hover:bg-hover sm:flex-none")}
        {option(2, "flex-1 bg-accent text-on-accent enabled:hover:brightness-110 sm:flex-none")}
      </div>
    </section>
  );
}

function isLate(error: Error | null): error is ApiError {
  return error instanceof ApiError && error.status === 409;
}
