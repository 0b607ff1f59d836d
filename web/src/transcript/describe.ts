// Reads a tool call for display. Its arguments are the model's own text, so they can be anything.

import type { ToolCall } from "../api/types";

export interface Description {
  verb: string;
  /** What it acts on, or its raw arguments if they make no sense. */
  target: string;
  detail?: string;
}

function parse(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

export function describeCall(call: ToolCall): Description {
  const parsed = parse(call.arguments);
  const field = (name: string) => {
    const value = parsed[name];
    return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
  };
  const as = (verb: string, target: string | undefined, detail?: string) => ({
    verb,
    target: target ?? call.arguments,
    detail,
  });
  const within = field("path") && `in ${field("path")}`;
  switch (call.name) {
    case "bash":
      return as("Run", field("command"), parsed.background === true ? "background" : undefined);
    case "read":
      return as("Read", field("path"), field("offset") && `from line ${field("offset")}`);
    case "write":
      return as("Write", field("path"));
    case "edit":
      return as("Edit", field("path"));
    case "grep":
      return as("Search", field("pattern"), within);
    case "glob":
      return as("Find", field("pattern"), within);
    case "job":
      return as("Job", field("action"), field("id"));
    case "fetch":
      return as("Fetch", field("url"));
    default:
      return as(call.name, undefined);
  }
}
