import { Brain } from "lucide-react";
import { memo } from "react";
import { Markdown } from "../text/Markdown";
import { useOpen } from "./context";
import { Disclosure } from "./Disclosure";
import type { ProseRow } from "./rows";

export const Reasoning = memo(({ row, isLive }: { row: ProseRow; isLive: boolean }) => {
  const [isOpen, toggle] = useOpen(row.key, isLive);
  return (
    <div className="px-px">
      <Disclosure isOpen={isOpen} onToggle={toggle}>
        <Brain className="text-faint" />
        <span>{isLive ? "Thinking" : "Thought"}</span>
        <span className="flex-1 truncate text-faint">
          {!isOpen && row.text.slice(0, 200).replaceAll("**", "")}
        </span>
      </Disclosure>
      {isOpen && (
        <div className="pb-1">
          <div className="ml-4.5 border-l py-1 pl-3.75 text-soft *:text-sm">
            <Markdown text={row.text} />
          </div>
        </div>
      )}
    </div>
  );
});
