import { type ReactNode, useEffect, useRef } from "react";
import { useSafety } from "../api/queries";
import type { Safety } from "../api/types";
import { Loading } from "../ui/Placeholder";
import { ErrorNote, Sentence } from "../ui/ProblemNote";

interface Props {
  /** The fragment that links to it. */
  id: string;
  title: string;
  about: string;
  children: ReactNode;
}

export function Section({ id, title, about, children }: Props) {
  const section = useRef<HTMLElement>(null);
  // It is drawn once its data has come, long after the browser looked for it.
  useEffect(() => {
    if (location.hash === `#${id}`) section.current?.scrollIntoView();
  }, [id]);
  return (
    <section ref={section} id={id} aria-label={title} className="scroll-mt-6">
      <h2 className="text-base font-semibold">{title}</h2>
      <p className="mb-3 text-soft">
        <Sentence text={about} />
      </p>
      <div className="space-y-2">{children}</div>
    </section>
  );
}

export function WithSafety({ children }: { children: (safety: Safety) => ReactNode }) {
  const { data, error } = useSafety();
  if (data) return children(data);
  return error ? <ErrorNote error={error} /> : <Loading />;
}
