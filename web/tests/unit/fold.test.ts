import { expect, test, vi } from "vitest";
import type { Card, Entry, Event, Operation, Reply } from "../../src/api/types";
import { Feed } from "../../src/transcript/feed";
import { fold, LIVE_OUTPUT_LIMIT } from "../../src/transcript/fold";
import { EMPTY, lastRun, type Row, type Transcript, tailRows } from "../../src/transcript/rows";
import { Vector } from "../../src/transcript/vector";

const usage = { input_tokens: 10, cache_read_tokens: 2, cache_write_tokens: 1, output_tokens: 5 };
const problem = { message: "Overloaded." };

const post = (message: number, text: string): Event => ({ type: "message_posted", message, text });
const deliver = (message: number, run = 1): Event => ({ type: "message_delivered", message, run });
const start = (run: number): Event => ({ type: "run_started", run, agent: "agent" });
const step = (step: number, run = 1): Event => ({ type: "step_started", run, step, model: "a/b" });
const say = (text: string, channel: "text" | "reasoning" = "text"): Event => ({
  type: "streamed",
  run: 1,
  piece: { channel, text },
});
const reply = (blocks: Reply["blocks"], more: Partial<Reply> = {}): Event => ({
  type: "step_finished",
  run: 1,
  reply: { blocks, usage, finish: "complete", ...more },
});
const text = (text: string) => ({ type: "text", text }) as const;
const call = (id: string) =>
  ({ type: "tool_call", call: { id, name: "bash", arguments: "{}" } }) as const;
const finish = (call: string): Event => ({
  type: "tool_finished",
  run: 1,
  call,
  result: { status: "ok", text: `${call} done` },
});
const end = (outcome: "done" | "stopped" | "failed"): Event => ({
  type: "run_ended",
  run: 1,
  outcome,
});
const print = (call: string, text: string): Event => ({
  type: "streamed",
  run: 1,
  piece: { channel: "output", call, text },
});
const OPENING = [post(1, "go"), start(1), deliver(1), step(1)];

function entries(events: Event[], after = 0): Entry[] {
  return events.map((event, index) => ({ ...event, seq: after + index + 1, at: 1000 }));
}

function play(events: Event[], from = EMPTY): Transcript {
  return entries(events, from.seq).reduce(fold, from);
}

function rows(state: Transcript): Row[] {
  const { settled } = state;
  return [
    ...Array.from({ length: settled.size }, (_, index) => settled.get(index) as Row),
    ...tailRows(state),
  ];
}

function outline(state: Transcript): string[] {
  return rows(state).map((row) => {
    if (row.kind === "message") return `${row.state}: ${row.text}`;
    if (row.kind === "tool") return `tool: ${row.result?.text ?? row.output}`;
    if (row.kind === "aside") return row.aside.type;
    return "run" in row ? `${row.kind} ${row.run}` : `${row.kind}: ${row.text}`;
  });
}

test("a run is one message, in order, below the message that started it", () => {
  const state = play([...OPENING, say("h", "reasoning"), say("m", "reasoning"), say("Loo")]);
  expect(outline(state)).toEqual([
    "sent: go",
    "header 1",
    "reasoning: hm",
    "text: Loo",
    "footer 1",
  ]);
  const done = play(
    [
      reply([text("Look"), call("a"), call("b")]),
      finish("b"),
      finish("a"),
      step(2),
      reply([text("End")]),
      end("done"),
    ],
    state,
  );
  expect(outline(done).slice(2)).toEqual([
    "text: Look",
    "tool: a done",
    "tool: b done",
    "text: End",
    "footer 1",
  ]);
  expect(new Set(rows(done).map((row) => row.key)).size).toBe(7);
  expect(lastRun(done)).toMatchObject({
    state: "done",
    models: ["a/b"],
    usage: { input_tokens: 20, cost: undefined },
  });
});

test("cost adds up over the steps that have a price", () => {
  const priced = reply([], { usage: { ...usage, cost: 0.25 } });
  const state = play([...OPENING, priced, step(2), reply([]), step(3), priced]);
  expect(lastRun(state)?.usage.cost).toBe(0.5);
});

test("a retry or a restart voids what the step streamed", () => {
  const retrying = play([
    ...OPENING,
    say("half"),
    { type: "step_retrying", run: 1, attempt: 1, delay_ms: 500, problem },
  ]);
  expect(outline(retrying)).not.toContain("text: half");
  expect(lastRun(retrying)?.retry).toEqual({ attempt: 1, until: 1500, problem });
  const flowing = play([say("again")], retrying);
  expect(lastRun(flowing)?.retry).toBeUndefined();
  expect(outline(play([step(1), say("last")], flowing))).toEqual([
    "sent: go",
    "header 1",
    "text: last",
    "footer 1",
  ]);
});

test("a stopped run keeps what it streamed, and an unsent message keeps its place", () => {
  const state = play([
    ...OPENING,
    say("half"),
    post(2, "wait"),
    { type: "message_unsent", message: 2 },
    end("stopped"),
    post(3, "next"),
    start(2),
    deliver(3, 2),
    step(1, 2),
  ]);
  expect(outline(state).slice(2)).toEqual([
    "text: half",
    "footer 1",
    "unsent: wait",
    "sent: next",
    "header 2",
    "footer 2",
  ]);
});

test("a message waits below a live run, then shows where it entered", () => {
  const waiting = play([...OPENING, post(2, "also"), reply([call("a")]), finish("a")]);
  expect(outline(waiting).slice(2)).toEqual(["tool: a done", "footer 1", "held: also"]);
  expect(outline(play([deliver(2), step(2), say("ok")], waiting)).slice(2)).toEqual([
    "tool: a done",
    "entered: also",
    "text: ok",
    "footer 1",
  ]);
});

test("a resumed run carries on in the same message", () => {
  const failed = play([
    ...OPENING,
    say("half"),
    { type: "run_ended", run: 1, outcome: "failed", problem },
  ]);
  expect(lastRun(failed)).toMatchObject({ state: "failed", problem });
  const resumed = play([{ type: "run_resumed", run: 1 }, step(1), say("whole")], failed);
  expect(lastRun(resumed)).toMatchObject({ state: "live", problem: undefined });
  expect(outline(resumed)).toEqual(["sent: go", "header 1", "text: whole", "footer 1"]);
});

test("changes that come after the next run began go to their own run", () => {
  const repos = [{ repo: "r", changes: { files: [], file_count: 1, added: 1, removed: 0 } }];
  const state = play([
    ...OPENING,
    end("done"),
    start(2),
    { type: "changes_published", run: 1, repos },
  ]);
  expect([state.runs.get(0)?.changes, state.runs.get(1)?.changes]).toEqual([repos, undefined]);
});

test("cards wait until they are answered or withdrawn", () => {
  const raise = (id: string): Event => ({
    type: "card_raised",
    card: { id, call: id, run: 1, operation: { type: "jobs" } } as Card,
  });
  const raised = play([...OPENING, reply([call("a"), call("b")]), raise("a"), raise("b")]);
  expect(raised.step.rows).toMatchObject([{ card: "a" }, { card: "b" }]);
  const denied = play(
    [{ type: "card_answered", card: "a", answer: { type: "deny", note: "no" }, client: "cli" }],
    raised,
  );
  expect(denied.step.rows).toMatchObject([{ card: undefined, note: "no" }, { card: "b" }]);
  expect(denied.cards).toMatchObject([{ id: "b" }]);
  expect(play([{ type: "card_withdrawn", card: "b" }], denied).cards).toEqual([]);
});

test("only the end of a flood of output is kept", () => {
  const state = play([
    ...OPENING,
    reply([call("a")]),
    print("a", "y".repeat(99_000)),
    print("a", "end"),
  ]);
  expect(outline(state)[2]).toBe(`tool: ${"y".repeat(LIVE_OUTPUT_LIMIT - 3)}end`);
});

test("a reply that was cut off says so", () => {
  expect(outline(play([...OPENING, reply([text("a")], { finish: "length" })]))[3]).toMatch(
    /^notice: .*output limit/,
  );
});

test("unknown events, blocks and channels are passed over, and repeats do nothing", () => {
  const before = play([...OPENING, reply([{ type: "audio" } as never, text("a")])]);
  const unknown = [
    { type: "goal_set" },
    { type: "streamed", run: 1, piece: { channel: "plan", text: "x" } },
  ];
  expect(play(unknown as Event[], before)).toEqual({ ...before, seq: before.seq + 2 });
  expect(entries(OPENING).reduce(fold, before)).toBe(before);
});

test("an event leaves the state before it as it was", () => {
  const before = play([...OPENING, reply([call("a")]), print("a", "1")]);
  const snapshot = JSON.stringify(before);
  play(
    [print("a", "2"), finish("a"), post(2, "x"), deliver(2), step(2), end("done"), start(2)],
    before,
  );
  expect(JSON.stringify(before)).toBe(snapshot);
});

test("a step copies about as little of a log of 10,000 steps as of a short one", () => {
  const steps = (from: number, count: number) =>
    Array.from({ length: count }, (_, index) => from + index).flatMap((number) => [
      step(number),
      reply([text("t"), call(`c${number}`)]),
      finish(`c${number}`),
    ]);
  const reachable = (value: unknown, found = new Set<object>()) => {
    if (typeof value === "object" && value && !found.has(value)) {
      found.add(value);
      for (const child of Object.values(value)) reachable(child, found);
    }
    return found;
  };
  const slotsWritten = (length: number) => {
    const before = play([...OPENING, ...steps(1, length)]);
    expect(rows(before)).toHaveLength(2 * length + 3);
    const old = reachable(before);
    const fresh = [...reachable(play(steps(length + 1, 1), before))].filter(
      (object) => !old.has(object),
    );
    return fresh.reduce((sum, object) => sum + Object.keys(object).length, 0);
  };
  expect(slotsWritten(10_000)).toBeLessThan(slotsWritten(10) + 100);
});

test("a vector holds what an array would, across the levels of its tree", () => {
  const items = Array.from({ length: 33_000 }, (_, index) => index);
  const vector = new Vector<number>().concat(items);
  const changed = vector.with(1024, -1);
  expect(items.map((index) => changed.get(index))).toEqual(items.with(1024, -1));
  expect([vector.get(1024), vector.get(-1), vector.get(33_000)]).toEqual([
    1024,
    undefined,
    undefined,
  ]);
});

test("deltas show at once, and give way to stored events or a new subscription", () => {
  vi.useFakeTimers();
  const feed = new Feed();
  const space = "s";
  const delta = (text: string) =>
    feed.receive({ type: "delta", space, run: 1, piece: { channel: "text", text } });
  const shown = () => {
    vi.runAllTimers();
    return outline(feed.view.get().transcript ?? EMPTY)[2];
  };
  feed.receive({ type: "events", space, entries: entries(OPENING) });
  expect(shown()).toBeUndefined();
  feed.receive({ type: "caught_up", space });
  delta("one");
  expect(shown()).toBe("text: one");
  feed.receive({ type: "events", space, entries: entries([say("one")], 4) });
  delta(" two");
  expect(shown()).toBe("text: one two");
  expect(feed.resume()).toBe(5);
  feed.receive({ type: "caught_up", space });
  delta(" two");
  expect(shown()).toBe("text: one two");
  vi.useRealTimers();
});

const connect = { type: "connect", host: "example.com", port: 443, local: false } as const;
const setMode: Event = { type: "mode_changed", mode: "plan" };
const judge = (verdict: "run" | "ask" | "deny", operation: Operation): Event => ({
  type: "judged",
  run: 1,
  call: "a",
  operation,
  ruling: { verdict, mode: "auto", findings: [], refusal: verdict === "deny" ? "No." : undefined },
});

test("a change of mode keeps its place, even beside a step that is asked again", () => {
  const streaming = play([setMode, ...OPENING, say("Vo"), setMode, say("id")]);
  expect(outline(streaming)).toEqual([
    "mode",
    "sent: go",
    "header 1",
    "text: Void",
    "mode",
    "footer 1",
  ]);
  const ended = play([step(1), reply([text("End")]), end("done"), setMode], streaming);
  const whole = ["mode", "sent: go", "header 1", "mode", "text: End", "footer 1", "mode"];
  expect(outline(ended)).toEqual(whole);
  const next = play([post(2, "more"), start(2), deliver(2, 2)], ended);
  expect(outline(next)).toEqual([...whole, "sent: more", "header 2", "footer 2"]);
});

test("of the policy's rulings, only refusals show", () => {
  const called = play([...OPENING, reply([call("a")])]);
  const passed = play(
    [judge("run", connect), judge("ask", connect), judge("run", { type: "jobs" })],
    called,
  );
  expect(rows(passed)).toEqual(rows(called));
  const cutOff = play([judge("deny", connect)], called);
  expect(cutOff.asides).toMatchObject([{ aside: { type: "refused", reason: "No." } }]);
  expect(cutOff.step.rows).toEqual(called.step.rows);
  expect(play([judge("deny", { type: "jobs" })], called).step.rows).toMatchObject([
    { refusal: "No." },
  ]);
});

test("a connection's card can come before any run or after its own, and leaves its call alone", () => {
  const asked = (id: string, run: number): Event[] => [
    { type: "card_raised", card: { id, run, call: "a", operation: connect } as Card },
    { type: "card_answered", card: id, answer: { type: "deny", note: "no" }, client: "cli" },
  ];
  const state = play([
    ...asked("setup", 0),
    ...OPENING,
    reply([call("a")]),
    ...asked("during", 1),
    finish("a"),
    end("done"),
    ...asked("after", 1),
  ]);
  expect(outline(state)).toEqual([
    "answered",
    "sent: go",
    "header 1",
    "tool: a done",
    "answered",
    "footer 1",
    "answered",
  ]);
  expect(state.step.rows[0]).not.toHaveProperty("note");
  expect(state.cards).toEqual([]);
});
