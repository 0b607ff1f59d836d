import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";
import type { ApiError } from "../api/client";
import type { Card } from "../api/types";
import { Button } from "../ui/Button";
import { ProblemNote } from "../ui/ProblemNote";
import { ApprovalCard } from "./ApprovalCard";
import { useTypingWatch } from "./useNumberKeys";

/** The waiting cards, one at a time, so that a key or a click has only one thing to answer. */
export function Cards({ cards }: { cards: readonly Card[] }) {
  const [picked, setPicked] = useState<string>();
  // Kept here, since the card that was answered too late is gone.
  const [late, setLate] = useState<ApiError>();
  useTypingWatch();
  const index = Math.max(
    0,
    cards.findIndex(({ id }) => id === picked),
  );
  const card = cards[index];
  const turn = (by: number) => setPicked(cards.at((index + by) % cards.length)?.id);
  return (
    <>
      <p aria-live="assertive" aria-atomic className="sr-only">
        {card && <span key={card.id}>Approval needed: {card.title}</span>}
      </p>
      {late && (
        <ProblemNote title="Your answer came too late" problem={late.problem}>
          <Button size="small" onClick={() => setLate(undefined)}>
            OK
          </Button>
        </ProblemNote>
      )}
      {card && (
        <ApprovalCard key={card.id} card={card} onLate={setLate}>
          {cards.length > 1 && (
            <div className="-my-1 flex shrink-0 items-center text-xs text-soft tabular-nums">
              <Button look="quiet" size="icon" aria-label="Previous card" onClick={() => turn(-1)}>
                <ChevronLeft />
              </Button>
              {index + 1} of {cards.length}
              <Button look="quiet" size="icon" aria-label="Next card" onClick={() => turn(1)}>
                <ChevronRight />
              </Button>
            </div>
          )}
        </ApprovalCard>
      )}
    </>
  );
}
