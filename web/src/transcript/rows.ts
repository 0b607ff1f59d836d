// What the transcript shows. A run reads as one message but is stored as many flat rows, so that
// a run of any length can be drawn a screenful at a time.

import type {
  Card,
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

export interface EdgeRow {
  kind: "header" | "footer";
  key: string;
  run: number;
}

export type StepRow = ProseRow | ToolRow | NoticeRow;
export type Row = MessageRow | StepRow | EdgeRow;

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
  /** Messages that no run has taken. */
  pending: readonly MessageRow[];
  cards: readonly Card[];
}

export const NO_STEP: Transcript["step"] = { key: "", rows: [], replied: false };

export const EMPTY: Transcript = {
  seq: 0,
  provisioning: { state: "working", copied: [], setUp: [] },
  runs: new Vector(),
  settled: new Vector(),
  step: NO_STEP,
  pending: [],
  cards: [],
};

export function edge(kind: EdgeRow["kind"], run: number): EdgeRow {
  return { kind, key: `${kind}.${run}`, run };
}

/** The open run's rows that are not settled. */
export function openRows({ open, step }: Transcript): Row[] {
  if (!open) return [];
  const header = open.begun ? [] : [edge("header", open.run)];
  return [...header, ...step.rows, edge("footer", open.run)];
}

/** The few rows that follow the settled ones. */
export function tailRows(transcript: Transcript): Row[] {
  return [...openRows(transcript), ...transcript.pending];
}

export function lastRun({ runs }: Transcript): Run | undefined {
  return runs.get(runs.size - 1);
}
