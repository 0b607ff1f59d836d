import { Fragment, memo } from "react";
import { reveal } from "./reveal";

/** Text in the order of its bytes, with a label in place of anything that could not be seen. */
export const Revealed = memo(({ text }: { text: string }) => (
  <bdo dir="ltr">
    {reveal(text).map((segment) => (
      <Fragment key={segment.at}>
        {segment.label ? (
          <mark className="mx-px rounded-sm bg-page px-1 font-sans text-[11px] font-medium whitespace-nowrap text-warn ring-1 ring-warn/40 ring-inset">
            {segment.label}
          </mark>
        ) : (
          segment.text
        )}
        {segment.label && segment.text.includes("\n") && "\n"}
      </Fragment>
    ))}
  </bdo>
));
