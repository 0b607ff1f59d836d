import { ShieldOff } from "lucide-react";
import { useCommand } from "../api/queries";
import { Button } from "../ui/Button";
import { ErrorNote } from "../ui/ProblemNote";

export function UnrestrictedBanner({ space }: { space: string }) {
  const command = useCommand(space);
  return (
    <section aria-label="Unrestricted" className="shrink-0 border-b border-bad/25 bg-bad/6">
      <div className="column space-y-2 py-1.5">
        <div className="flex items-center gap-2.5">
          <ShieldOff className="text-bad" />
          <p className="flex-1 text-xs">
            <strong className="font-semibold text-bad">Unrestricted.</strong> Commands run with your
            rights, no sandbox and an open network.
          </p>
          <Button
            size="small"
            busy={command.isPending}
            onClick={() => command.send({ type: "set_mode", mode: "auto" })}
          >
            Turn off
          </Button>
        </div>
        <ErrorNote error={command.error} />
      </div>
    </section>
  );
}
