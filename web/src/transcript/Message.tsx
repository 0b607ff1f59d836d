import { Ban, Clock, CornerDownRight } from "lucide-react";
import { memo, use } from "react";
import { useCommand } from "../api/queries";
import { Button } from "../ui/Button";
import { ErrorNote } from "../ui/ProblemNote";
import { RowContext, useOpen } from "./context";
import type { MessageRow } from "./rows";

const PREVIEW_LINES = 20;
const PREVIEW_CHARACTERS = 2000;

export const Message = memo(({ row, heldUntil }: { row: MessageRow; heldUntil: string }) => {
  const [isOpen, toggle] = useOpen(row.key);
  const preview = row.text.slice(0, PREVIEW_CHARACTERS).split("\n", PREVIEW_LINES).join("\n");
  const isTaken = row.state === "sent" || row.state === "entered";
  return (
    <article aria-label="Your message" className="flex flex-col items-end gap-1.5 py-3">
      <div
        className={`max-w-[88%] rounded-xl border px-3.5 py-2 text-base ${isTaken ? "border-hover bg-hover bg-clip-padding" : "border-dashed border-edge text-soft"}`}
      >
        <p className="whitespace-pre-wrap wrap-anywhere">{isOpen ? row.text : preview}</p>
        {preview.length < row.text.length && (
          <button type="button" className="text-xs font-medium text-accent" onClick={toggle}>
            {isOpen ? "Show less" : "Show all"}
          </button>
        )}
      </div>
      {row.state === "held" && (
        <p className="flex items-center gap-1.5 text-xs text-faint">
          <Clock />
          Held until {heldUntil}
        </p>
      )}
      {row.state === "entered" && (
        <p className="flex items-center gap-1.5 text-xs text-faint">
          <CornerDownRight />
          Entered the run here
        </p>
      )}
      {row.state === "unsent" && <Unsent text={row.text} />}
    </article>
  );
});

function Unsent({ text }: { text: string }) {
  const command = useCommand(use(RowContext).space);
  return (
    <>
      <p className="flex items-center gap-1.5 text-xs text-faint">
        <Ban />
        Not sent: you stopped first
        <Button
          size="small"
          className="ml-1"
          busy={command.isPending}
          onClick={(event) => event.detail < 2 && command.send({ type: "send", text })}
        >
          Send again
        </Button>
      </p>
      <ErrorNote error={command.error} />
    </>
  );
}
