import { Link } from "@tanstack/react-router";
import { useShell } from "../shell/context";

/** A space's name, as a link to it. */
export function SpaceName({ space, className = "link" }: { space: string; className?: string }) {
  const name = useShell().spaces.find(({ id }) => id === space)?.name;
  return (
    <Link to="/spaces/$space" params={{ space }} className={className}>
      {name ?? space}
    </Link>
  );
}
