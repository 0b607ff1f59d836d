import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  isOpen: boolean;
  onToggle: () => void;
  /** Whether it heads a box rather than standing alone. */
  boxed?: boolean;
  children: ReactNode;
}

/** The one-line heading of a row that opens. */
export function Disclosure({ isOpen, onToggle, boxed, children }: Props) {
  return (
    <button
      type="button"
      aria-expanded={isOpen}
      className={`flex w-full items-start gap-2 px-3 text-left text-soft -outline-offset-2 hover:bg-hover *:min-h-5 ${boxed ? "py-1.5" : "rounded-md py-1"}`}
      onClick={onToggle}
    >
      {children}
      <ChevronRight className={`text-faint transition-transform ${isOpen ? "rotate-90" : ""}`} />
    </button>
  );
}
