// What the transcript shows. A run reads as one message but is stored as many flat rows, so that
// a run of any length can be drawn a screenful at a time.

import type {
  Answer,
  Card,
  Client,
  Grant,
  Mode,
  Operation,
  Problem,
  RepoChanges,
  ToolCall,
  ToolResult,
  Usage,
} from "../api/types";
import { Vector } from "./vector";

export interface MessageRow {
  kind: "message";
  key: string;
  id: number;
  text: string;
  /** "entered" is a message that a run took after it had begun. */
  state: "held" | "sent" | "entered" | "unsent";
}

export interface ProseRow {
  kind: "text" | "reasoning";
  key: string;
  text: string;
}

export interface ToolRow {
  kind: "tool";
  key: string;
  call: ToolCall;
  /** The card that it waits on. */
  card?: string;
  /** What the user wrote when they denied it. */
  note?: string;
  /** Where its card was answered. */
  answeredIn?: Client;
  /** Why the policy refused it. */
  refusal?: string;
  /** Present once it has started. */
  operation?: Operation;
  /** The end of what it has printed so far. */
  output: string;
  result?: ToolResult;
}

export interface NoticeRow {
  kind: "notice";
  key: string;
  text: string;
}

/** Something that happened to the space, apart from any step. */
export type Aside =
  | { type: "mode"; mode: Mode; cause?: string | null }
  | { type: "granted" | "revoked"; grant: Grant }
  | { type: "refused"; operation: Operation; reason: string }
  | { type: "answered"; operation: Operation; answer: Answer; client: Client };

export interface AsideRow {
  kind: "aside";
  key: string;
  aside: Aside;
  /** It came when the open run was no longer live, so it follows that run's footer. */
  trails: boolean;
}

export interface EdgeRow {
  kind: "header" | "footer";
  key: string;
  run: number;
}

export type StepRow = ProseRow | ToolRow | NoticeRow;
export type Row = MessageRow | StepRow | AsideRow | EdgeRow;

export interface Run {
  id: number;
  agent: string;
  state: "live" | "paused" | "done" | "stopped" | "failed";
  startedAt: number;
  models: readonly string[];
  usage: Usage;
  problem?: Problem;
  retry?: { attempt: number; until: number; problem: Problem };
  changes?: readonly RepoChanges[];
}

export interface Provisioning {
  state: "working" | "failed" | "ready";
  problem?: Problem;
  copied: readonly string[];
  setUp: readonly string[];
}

export interface Transcript {
  seq: number;
  provisioning: Provisioning;
  /** Run `n` is at index `n - 1`. */
  runs: Vector<Run>;
  /** Rows that no event can change. */
  settled: Vector<Row>;
  /** The last run, until something follows it. Its header is settled once it has `begun`. */
  open?: { run: number; begun: boolean };
  /** The open run's last step. */
  step: { key: string; rows: readonly StepRow[]; replied: boolean };
  /** Those since that step began. They are settled with it, even if it is void. */
  asides: readonly AsideRow[];
  /** Messages that no run has taken. */
  pending: readonly MessageRow[];
  cards: readonly Card[];
  grants: readonly Grant[];
  /** The event that gave the latest tool result. */
  lastResult: number;
}

export const NO_STEP: Transcript["step"] = { key: "", rows: [], replied: false };

export const EMPTY: Transcript = {
  seq: 0,
  provisioning: { state: "working", copied: [], setUp: [] },
  runs: new Vector(),
  settled: new Vector(),
  step: NO_STEP,
  asides: [],
  pending: [],
  cards: [],
  grants: [],
  lastResult: 0,
};

export function edge(kind: EdgeRow["kind"], run: number): EdgeRow {
  return { kind, key: `${kind}.${run}`, run };
}

/** The open run's rows that are not settled. */
export function openRows({ open, step, asides }: Transcript): Row[] {
  if (!open) return [];
  const header = open.begun ? [] : [edge("header", open.run)];
  const within = asides.filter((row) => !row.trails);
  const after = asides.filter((row) => row.trails);
  return [...header, ...step.rows, ...within, edge("footer", open.run), ...after];
}

/** The few rows that follow the settled ones. */
export function tailRows(transcript: Transcript): Row[] {
  return [...openRows(transcript), ...transcript.pending];
}

export function lastRun({ runs }: Transcript): Run | undefined {
  return runs.get(runs.size - 1);
}
