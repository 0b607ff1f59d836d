// Short names for the types that `npm run typecheck` generates from the OpenAPI document.

import type { components } from "./schema";

type Schemas = components["schemas"];

export type Answer = Schemas["Answer"];
export type Api = Schemas["Api"];
export type Card = Schemas["Card"];
export type ClientFrame = Schemas["ClientFrame"];
export type Command = Schemas["Command"];
export type ConnectProvider = Schemas["ConnectProvider"];
export type CreateSpace = Schemas["CreateSpace"];
export type Entry = Schemas["Entry"];
export type Event = Schemas["Event"];
export type Operation = Schemas["Operation"];
export type Piece = Schemas["Piece"];
export type Problem = Schemas["Problem"];
export type Reply = Schemas["Reply"];
export type Repo = Schemas["Repo"];
export type RepoChanges = Schemas["RepoChanges"];
export type RepoSettings = Schemas["RepoSettings"];
export type ServerFrame = Schemas["ServerFrame"];
export type SpaceSummary = Schemas["SpaceSummary"];
export type Status = Schemas["Status"];
export type ToolCall = Schemas["ToolCall"];
export type ToolResult = Schemas["ToolResult"];
export type Usage = Schemas["Usage"];
export type Workspace = Schemas["Workspace"];
export type Worktree = Schemas["Worktree"];
