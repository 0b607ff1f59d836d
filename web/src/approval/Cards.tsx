import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";
import type { Card } from "../api/types";
import { Button } from "../ui/Button";
import { ApprovalCard } from "./ApprovalCard";
import { useNotices } from "./answers";
import { Notices } from "./Notices";

/** The waiting cards, one at a time, so that a key or a click has only one thing to answer. */
export function Cards({ space, cards }: { space: string; cards: readonly Card[] }) {
  const [picked, setPicked] = useState<string>();
  const notices = useNotices().filter(({ card }) => card.space === space);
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
      <Notices notices={notices} />
      {card && (
        <ApprovalCard key={card.id} card={card} reach="page">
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
