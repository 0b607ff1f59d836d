import { LoaderCircle } from "lucide-react";
import type { ComponentProps } from "react";

const LOOKS = {
  primary: "bg-accent text-on-accent enabled:hover:brightness-110",
  danger: "bg-bad text-page enabled:hover:brightness-110",
  plain: "border border-edge bg-raised text-ink enabled:hover:bg-sunken",
  quiet: "text-soft enabled:hover:bg-hover enabled:hover:text-ink",
};

const SIZES = {
  normal: "h-8 px-3",
  small: "h-7 px-2.5 text-xs",
  icon: "size-7 pointer-coarse:size-9",
};

interface Props extends ComponentProps<"button"> {
  look?: keyof typeof LOOKS;
  size?: keyof typeof SIZES;
  busy?: boolean;
}

export function Button({ look = "plain", size = "normal", busy, ...props }: Props) {
  return (
    <button
      type="button"
      title={props["aria-label"]}
      {...props}
      disabled={props.disabled || busy}
      className={`inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap transition-colors disabled:opacity-50 ${LOOKS[look]} ${SIZES[size]} ${props.className ?? ""}`}
    >
      {busy && <Spinner />}
      {!(busy && size === "icon") && props.children}
    </button>
  );
}

export function Spinner({ className = "" }: { className?: string }) {
  return <LoaderCircle className={`animate-spin ${className}`} />;
}
