import { ClipboardList, type LucideIcon, ShieldCheck, ShieldOff, Zap } from "lucide-react";
import type { Mode } from "../api/types";

export const MODES: Record<Mode, { name: string; Icon: LucideIcon; colour: string }> = {
  auto: { name: "Auto", Icon: ShieldCheck, colour: "text-soft" },
  plan: { name: "Plan", Icon: ClipboardList, colour: "text-accent" },
  full: { name: "Full", Icon: Zap, colour: "text-warn" },
  unrestricted: { name: "Unrestricted", Icon: ShieldOff, colour: "text-bad" },
};
