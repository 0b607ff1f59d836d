// What the mode menu chooses: the mode of a space, or of the space about to be made.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../api/client";
import { useSafety } from "../api/queries";
import type { Mode, ModeOffer, Safety, SpaceSummary } from "../api/types";

export interface ModeChoice {
  /** Absent until it is known. */
  mode?: Mode;
  offers: readonly ModeOffer[];
  /** `accepted` says that the user has seen the mode's warning. */
  set: (mode: Mode, accepted: boolean) => void;
  togglePlan: () => void;
  error: Error | null;
}

const toggled = (mode?: Mode) => (mode === "plan" ? "auto" : "plan");
const needsNoMessage = ({ mode }: ModeOffer) => mode !== "unrestricted";

export function useSpaceMode(space: SpaceSummary, hasMessage: boolean): ModeChoice {
  const offers = useQuery({
    queryKey: ["modes", space.id],
    queryFn: () => api.modes(space.id),
    // Policy files change without a word from the server.
    staleTime: 0,
  });
  const change = useMutation({
    mutationFn: ({ id, mode, accepted }: { id: string; mode: Mode; accepted: boolean }) =>
      api.command(space.id, id, { type: "set_mode", mode, accepted }),
    onError: () => offers.refetch(),
    scope: { id: `mode.${space.id}` },
  });
  const isAhead = change.isPending || (change.isSuccess && change.data.seq > space.seq);
  const mode = (isAhead && change.variables?.mode) || space.mode;
  const set = (mode: Mode, accepted: boolean) =>
    change.mutate({ id: crypto.randomUUID(), mode, accepted });
  return {
    mode,
    offers: offers.data?.filter((offer) => hasMessage || needsNoMessage(offer)) ?? [],
    set,
    togglePlan: () => set(toggled(mode), false),
    error: change.error ?? offers.error,
  };
}

export function newSpaceMode({ modes, safeguards }: Safety): Mode {
  const wanted = safeguards.guard.new_space_mode;
  return modes.some(({ mode, forbidden }) => mode === wanted && forbidden) ? "auto" : wanted;
}

/** Until a mode is `picked`, the server chooses, since a repo may forbid the usual one. */
export function useNewSpaceMode(): ModeChoice & { picked?: Mode } {
  const { data: safety, error } = useSafety();
  const [picked, set] = useState<Mode>();
  const mode = picked ?? (safety && newSpaceMode(safety));
  return {
    mode,
    picked,
    offers: safety?.modes.filter(needsNoMessage) ?? [],
    set: (mode) => set(mode),
    togglePlan: () => set(toggled(mode)),
    error,
  };
}
