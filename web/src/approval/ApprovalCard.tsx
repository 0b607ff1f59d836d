import { useMutation } from "@tanstack/react-query";
import { Hand } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Answer, Card, Operation } from "../api/types";
import { Revealed } from "../text/Revealed";
import { isEnter } from "../ui/keys";
import { ErrorNote } from "../ui/ProblemNote";
import { answerCard } from "./answers";
import { Subject } from "./Subject";
import { type Reach, useNumberKeys } from "./useNumberKeys";
import { NO_RUN } from "./words";

/** For this many milliseconds a new card takes no answer: one that early was meant for another. */
const ARMING_DELAY = 500;

const WISHES: Record<Operation["type"], string> = {
  shell: "run a command",
  read: "read a path",
  write: "change a file",
  fetch: "fetch an address",
  jobs: "manage its background jobs",
  connect: "connect to a host",
  push: "push to a remote",
};

const PLAIN = "border border-edge enabled:hover:bg-hover";

/** By card, so that a note outlives turning to another card or opening a dialog. */
const notes = new Map<string, string>();

interface Props {
  card: Card;
  reach: Reach;
  /** Its place in a list. A card that moves is armed anew, having come under the pointer. */
  place?: number;
  /** Whether it stands in a frame of another's. */
  bare?: boolean;
  /** Follows the heading. */
  children?: ReactNode;
}

export function ApprovalCard({ card, reach, place = 0, bare, children }: Props) {
  const section = useRef<HTMLElement>(null);
  const [note, setNote] = useState(notes.get(card.id) ?? "");
  const [armedAt, setArmedAt] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setArmedAt(place), ARMING_DELAY);
    return () => clearTimeout(timer);
  }, [place]);

  const answering = useMutation({
    mutationFn: ({ id, answer }: { id: string; answer: Answer }) => answerCard(card, id, answer),
    onSuccess: () => notes.delete(card.id),
  });
  const canAnswer = armedAt === place && !answering.isPending && !answering.isSuccess;

  function choose(number: number) {
    const answers: Answer[] = [
      { type: "deny", note: note.trim() || undefined },
      { type: "approve" },
      { type: "approve_8h" },
      { type: "allow_host" },
    ];
    const answer = answers.slice(0, card.options.length)[number - 1];
    if (canAnswer && answer) answering.mutate({ id: crypto.randomUUID(), answer });
  }
  useNumberKeys(section, reach, choose);

  const option = (number: number, className: string, detail?: string | null) =>
    number <= card.options.length && (
      <button
        type="button"
        disabled={!canAnswer}
        aria-keyshortcuts={String(number)}
        className={`flex min-h-8 items-center gap-2 rounded-md py-1 pr-3 pl-1.5 text-left font-medium transition-opacity disabled:opacity-60 pointer-coarse:min-h-10 ${className}`}
        // However slow a double click is, its second half answers nothing.
        onClick={(event) => event.detail < 2 && choose(number)}
      >
        <kbd className="grid size-5 shrink-0 place-items-center rounded border border-current/30 font-sans text-xs">
          {number}
        </kbd>{" "}
        <span className="min-w-0">
          {card.options[number - 1]}{" "}
          {detail && (
            <span className="block text-xs font-normal text-soft wrap-anywhere">
              <Revealed text={detail} />
            </span>
          )}
        </span>
      </button>
    );

  return (
    <section
      ref={section}
      tabIndex={-1}
      aria-label="Approval"
      className={`@container animate-appear space-y-2.5 p-3 outline-warn/60 ${bare ? "rounded-lg -outline-offset-2" : "rounded-xl border border-warn/45 bg-raised shadow-soft"}`}
    >
      <div className="flex items-center gap-2">
        <Hand className="text-warn" />
        <h2 className="flex-1 font-medium">
          {card.run === NO_RUN ? "A command" : `@${card.agent}`} wants to{" "}
          {WISHES[card.operation.type]}
        </h2>
        {children}
      </div>
      <Subject card={card} />
      <ErrorNote error={answering.error} />
      <div className="flex flex-wrap gap-2">
        <input
          aria-label="Note to the agent, if you deny"
          placeholder="If you deny: what should it do instead?"
          className="input w-auto flex-1 basis-full border-line text-ellipsis @lg:basis-0"
          value={note}
          onChange={(event) => {
            notes.set(card.id, event.target.value);
            setNote(event.target.value);
          }}
          onKeyDown={(event) => {
            if (!isEnter(event)) return;
            event.preventDefault();
            if (note.trim()) choose(1);
          }}
        />
        {option(1, `flex-1 @lg:flex-none ${PLAIN}`)}
        {option(2, "flex-1 bg-accent text-on-accent enabled:hover:brightness-110 @lg:flex-none")}
      </div>
      {card.options.length > 2 && (
        <div className="flex flex-col gap-2 @lg:flex-row">
          {option(3, `min-w-0 @lg:flex-1 ${PLAIN}`, card.covers)}
          {option(4, `shrink-0 ${PLAIN}`)}
        </div>
      )}
    </section>
  );
}
