// Lets 1, 2, … answer a card, but only when the key cannot have been meant as text.

import { type RefObject, useEffect, useEffectEvent } from "react";

/** A digit this many milliseconds after other typing is part of it, wherever the focus is. */
const TYPING_PAUSE = 1000;

let typedAt = -Infinity;

function isField(target: EventTarget | null): boolean {
  return target instanceof Element && target.closest("input, textarea, select") !== null;
}

/** Notes when the user types. It listens before any card appears, so that a new card knows. */
export function useTypingWatch() {
  useEffect(() => {
    function note(event: KeyboardEvent) {
      if (event.key === "Escape") typedAt = -Infinity;
      else if (event.key.length === 1 && !event.defaultPrevented) typedAt = event.timeStamp;
    }
    addEventListener("keydown", note);
    return () => removeEventListener("keydown", note);
  }, []);
}

/** The card of the open conversation hears the whole page; any other, only keys pressed in it. */
export type Reach = "page" | "card";

/** Escape gives the keyboard a way from a field to the card. */
export function useNumberKeys(
  card: RefObject<HTMLElement | null>,
  reach: Reach,
  onNumber: (number: number) => void,
) {
  function hears(target: EventTarget | null): boolean {
    if (!(target instanceof Element)) return false;
    if (reach === "card") return card.current?.contains(target) ?? false;
    return (
      !target.closest("[data-own-keys]") && !document.querySelector("[role=dialog], [role=menu]")
    );
  }
  const handle = useEffectEvent((event: KeyboardEvent) => {
    if (event.isComposing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.defaultPrevented || !hears(event.target)) return;
    if (isField(event.target)) {
      if (event.key === "Escape") card.current?.focus();
    } else if (/^[1-9]$/.test(event.key) && event.timeStamp - typedAt > TYPING_PAUSE) {
      event.preventDefault();
      // The focus goes with this card, so a bounce of the key would reach the conversation's.
      if (reach === "card") typedAt = event.timeStamp;
      onNumber(Number(event.key));
    }
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => handle(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}
