import { Link } from "@tanstack/react-router";
import { PanelLeft, WifiOff } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useStore } from "../api/store";
import { offline } from "../api/stream";
import { Button } from "../ui/Button";
import { Placeholder } from "../ui/Placeholder";
import { useShell } from "./context";

interface Props {
  title: string;
  /** Follows the title in the header. */
  details?: ReactNode;
  children: ReactNode;
}

export function Page({ title, details, children }: Props) {
  const { spaces, openSidebar } = useShell();
  const isOffline = useStore(offline);
  const waiting = spaces.filter((space) => space.status === "waiting").length;
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Reins`;
  }, [title, waiting]);
  return (
    <>
      <header className="flex h-11 shrink-0 items-center gap-2 border-b px-2 md:gap-3 md:pl-4">
        <div className="relative flex md:hidden">
          <Button look="quiet" size="icon" aria-label="Open the sidebar" onClick={openSidebar}>
            <PanelLeft className="size-4" />
          </Button>
          {waiting > 0 && (
            <span className="absolute top-0.5 right-0.5 size-2 rounded-full bg-warn" />
          )}
        </div>
        <h1 className="min-w-0 truncate font-medium" title={title}>
          {title}
        </h1>
        {details}
      </header>
      <div role="status">
        {isOffline && (
          <p className="flex items-center justify-center gap-2 border-b bg-warn/8 px-4 py-1.5 text-xs text-warn">
            <WifiOff />
            Offline: the server cannot be reached. Reconnecting…
          </p>
        )}
      </div>
      {children}
    </>
  );
}

export function NotFound({ what }: { what: "page" | "space" }) {
  return (
    <Page title="Not found">
      <Placeholder title={`There is no such ${what}`}>
        <p>
          Pick a space in the sidebar, or{" "}
          <Link to="/" className="text-accent underline underline-offset-2">
            start a new request
          </Link>
          .
        </p>
      </Placeholder>
    </Page>
  );
}
