// Unsent text, kept across reloads. The id changes with the text, so that sending the same draft
// again, even after a reload, acts once.

import { useRef, useState } from "react";

export interface Draft {
  id: string;
  text: string;
}

function load(key: string): Draft {
  const stored = localStorage.getItem(key) ?? "";
  const split = stored.indexOf("\n");
  return { id: stored.slice(0, split), text: stored.slice(split + 1) };
}

function save(key: string, { id, text }: Draft) {
  localStorage.removeItem(key);
  try {
    if (text) localStorage.setItem(key, `${id}\n${text}`);
  } catch {
    // It is over the browser's quota of several megabytes, and lives in the composer alone.
  }
}

export function useDraft(name: string) {
  const key = `reins.draft.${name}`;
  const [draft, setDraft] = useState(() => load(key));
  const latest = useRef(draft);

  function setText(text: string) {
    latest.current = { id: crypto.randomUUID(), text };
    save(key, latest.current);
    setDraft(latest.current);
  }

  /** Removes what was sent, and keeps anything typed while it was on its way. */
  function remove(sent: Draft) {
    const { text } = latest.current;
    if (text.startsWith(sent.text)) setText(text.slice(sent.text.length));
  }

  return { draft, setText, remove };
}
