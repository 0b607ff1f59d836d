// The tab's one WebSocket. It carries every subscription, and reopens itself when it dies.

import { putSpace, queryClient, reload } from "./queries";
import { Store } from "./store";
import type { ClientFrame, Problem, ServerFrame } from "./types";

/** Two heartbeats and a little. */
const SILENCE_LIMIT = 45_000;
const WATCH_INTERVAL = 5_000;
const LONGEST_BACK_OFF = 5_000;

export type SpaceFrame = Extract<ServerFrame, { space: string }>;

export interface Subscriber {
  /** Called as each subscription begins. Returns the last event that it has. */
  resume(): number;
  receive(frame: SpaceFrame): void;
}

export const offline = new Store(false);
/** Why the server ended a subscription, until the next one begins. */
export const streamProblem = new Store<Problem | null>(null);

const subscribers = new Map<string, Subscriber>();
let socket: WebSocket | undefined;

function send(frame: ClientFrame) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame));
}

function begin(space: string, subscriber: Subscriber) {
  streamProblem.set(null);
  send({ type: "subscribe", space, after: subscriber.resume() });
}

export function subscribe(space: string, subscriber: Subscriber) {
  subscribers.set(space, subscriber);
  begin(space, subscriber);
  return () => {
    subscribers.delete(space);
    send({ type: "unsubscribe", space });
  };
}

function receive(frame: ServerFrame) {
  if (frame.type === "refresh") void reload({ predicate: ({ meta }) => !meta?.immutable });
  else if (frame.type === "space") putSpace(frame.summary);
  else if (frame.type === "error") streamProblem.set(frame.problem);
  else if ("space" in frame) subscribers.get(frame.space)?.receive(frame);
}

/** Keeps a connection open until the returned function is called. */
export function connect(token: string) {
  const lifetime = new AbortController();
  let failures = 0;
  let heardAt = Date.now();
  let watchedAt = Date.now();
  let timer: ReturnType<typeof setTimeout> | undefined;

  function close() {
    clearTimeout(timer);
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    socket = undefined;
  }

  function open() {
    close();
    heardAt = Date.now();
    const address = `${location.origin.replace(/^http/, "ws")}/api/stream`;
    socket = new WebSocket(address, ["reins", `token.${token}`]);
    socket.onopen = () => {
      for (const [space, subscriber] of subscribers) {
        begin(space, subscriber);
      }
    };
    socket.onmessage = (message) => {
      failures = 0;
      heardAt = Date.now();
      if (offline.get()) offline.set(false);
      receive(JSON.parse(message.data));
    };
    socket.onclose = () => {
      close();
      offline.set(true);
      // A socket hides why it was refused; a request shows whether the token is the cause.
      void queryClient.refetchQueries({ queryKey: ["workspace"] }, { cancelRefetch: false });
      timer = setTimeout(open, Math.min(250 * 2 ** failures++, LONGEST_BACK_OFF));
    };
  }

  const watch = setInterval(() => {
    const now = Date.now();
    const silent = now - heardAt > SILENCE_LIMIT;
    // Hidden tabs get late timers anyway, so only a visible one can infer sleep from them.
    const slept = !document.hidden && now - watchedAt > 3 * WATCH_INTERVAL;
    watchedAt = now;
    if (silent) offline.set(true);
    if (silent || slept) open();
  }, WATCH_INTERVAL);

  const wake = () => {
    if (!socket || Date.now() - heardAt > SILENCE_LIMIT) open();
  };
  addEventListener("online", wake, { signal: lifetime.signal });
  document.addEventListener("visibilitychange", wake, { signal: lifetime.signal });
  open();

  return () => {
    lifetime.abort();
    clearInterval(watch);
    close();
  };
}
