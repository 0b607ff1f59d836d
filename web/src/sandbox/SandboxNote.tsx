import { Link } from "@tanstack/react-router";
import { ShieldOff } from "lucide-react";
import { useShell } from "../shell/context";
import { Sentence } from "../ui/ProblemNote";

/** Stands above the composer whenever commands run with no sandbox to hold them. */
export function SandboxNote() {
  const { sandbox } = useShell().workspace;
  if (sandbox.state === "on") return null;
  return (
    <section
      aria-label="No sandbox"
      className="flex gap-2 rounded-lg border border-warn/25 bg-warn/5 px-3 py-1.5 text-xs/5"
    >
      <ShieldOff className="mt-0.75 text-warn" />
      {sandbox.state === "off" ? (
        <p>
          The sandbox is off, so commands run with your rights.{" "}
          <Link to="/settings/sandbox" className="link">
            Switch it on in Settings
          </Link>
        </p>
      ) : (
        <details className="min-w-0 wrap-anywhere">
          <summary className="list-none">
            There is no sandbox, so every command counts as leaving it.{" "}
            <span className="link cursor-pointer">Why, and how to fix it</span>
          </summary>
          <p className="pt-1">
            <Sentence text={sandbox.problem.message} />
          </p>
          <p className="text-soft">
            <Sentence text={sandbox.problem.hint ?? ""} />
          </p>
        </details>
      )}
    </section>
  );
}
