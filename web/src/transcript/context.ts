// What rows need besides their own data. Rows leave the page when scrolled away, so whether one is
// open is remembered here.

import { createContext, use, useState } from "react";

export interface RowContextValue {
  space: string;
  toggled: Map<string, boolean>;
  onOpen: () => void;
}

export const RowContext = createContext<RowContextValue>({
  space: "",
  toggled: new Map(),
  onOpen: () => {},
});

export function useOpen(key: string, atFirst = false): [boolean, () => void] {
  const { toggled, onOpen } = use(RowContext);
  const [chosen, setChosen] = useState(toggled.get(key));
  const isOpen = chosen ?? atFirst;
  function toggle() {
    if (!isOpen) onOpen();
    toggled.set(key, !isOpen);
    setChosen(!isOpen);
  }
  return [isOpen, toggle];
}
