import { useParams } from "@tanstack/react-router";
import { useState } from "react";
import { api } from "../api/client";
import { useCommand } from "../api/queries";
import { useStore } from "../api/store";
import { streamProblem } from "../api/stream";
import type { SpaceSummary } from "../api/types";
import { Cards } from "../approval/Cards";
import { Composer } from "../composer/Composer";
import { ModelPicker } from "../models/ModelPicker";
import { ProviderForm } from "../models/ProviderForm";
import { useSpaceMode } from "../modes/choice";
import { UnrestrictedBanner } from "../modes/UnrestrictedBanner";
import { useShell } from "../shell/context";
import { NotFound, Page } from "../shell/Page";
import { useFeed } from "../transcript/feed";
import { EMPTY, lastRun } from "../transcript/rows";
import { TranscriptView } from "../transcript/TranscriptView";
import { Button } from "../ui/Button";
import { Loading, Placeholder } from "../ui/Placeholder";
import { ErrorNote, ProblemNote } from "../ui/ProblemNote";
import { Provisioning } from "./Provisioning";
import { SpaceDetails } from "./SpaceDetails";

export function SpacePage() {
  const params = useParams({ strict: false });
  const space = useShell().spaces.find(({ id }) => id === params.space);
  return space ? <Space key={space.id} space={space} /> : <NotFound what="space" />;
}

function Space({ space }: { space: SpaceSummary }) {
  const { workspace } = useShell();
  const { transcript, progress } = useFeed(space.id);
  const problem = useStore(streamProblem);
  const command = useCommand(space.id);
  const [sentCount, setSentCount] = useState(0);
  const state = transcript ?? EMPTY;
  const isLive = lastRun(state)?.state === "live";
  const canStop = isLive || state.pending.some((message) => message.state === "held");
  const model = space.model ?? workspace.default_model;
  const isReady = state.provisioning.state === "ready";
  const hasMessage = state.runs.size > 0 || state.pending.length > 0;
  const isBlank = isReady && !hasMessage;
  const mode = useSpaceMode(space, hasMessage);

  const footer = (
    <div className="column space-y-2 overflow-y-auto pt-1 pb-3 md:pb-4">
      {problem && (
        <ProblemNote title="The transcript cannot be followed" problem={problem}>
          <Button size="small" onClick={() => location.reload()}>
            Reload
          </Button>
        </ProblemNote>
      )}
      <Cards space={space.id} cards={state.cards} />
      <ErrorNote error={command.error} />
      <Composer
        draftKey={space.id}
        mode={mode}
        placeholder={placeholder(state.cards.length > 0, isLive)}
        send={(text, id) => api.command(space.id, id, { type: "send", text })}
        onSent={() => {
          command.reset();
          setSentCount((count) => count + 1);
        }}
        onStop={canStop ? () => command.send({ type: "stop" }) : undefined}
      >
        {model && (
          <ModelPicker
            label="Model"
            model={model}
            onPick={(picked) => command.send({ type: "set_model", model: picked })}
          />
        )}
      </Composer>
    </div>
  );

  return (
    <Page
      title={space.name}
      details={<SpaceDetails space={space} lastResult={state.lastResult} />}
      banner={space.mode === "unrestricted" && <UnrestrictedBanner space={space.id} />}
      footer={footer}
    >
      {!transcript && (problem ? <div className="flex-1" /> : <Loading />)}
      {transcript && isBlank && (
        <Placeholder title="Ready when you are">
          <p>
            {space.worktrees.length > 0
              ? `The agent has its own copy of ${space.worktrees.map(({ name }) => name).join(", ")}. Your checkout stays as it is.`
              : "The agent has an empty folder to work in."}
          </p>
        </Placeholder>
      )}
      {transcript && !isBlank && (
        <TranscriptView space={space} transcript={transcript} followSignal={sentCount}>
          {!isReady && (
            <Provisioning space={space} state={state.provisioning} progress={progress} />
          )}
          {space.status === "needs_model" && (
            <section aria-label="Connect a model" className="rounded-xl border p-4">
              <h2 className="text-base font-semibold">Connect a model</h2>
              <p className="mb-4 text-soft">Your message goes as soon as one is set up.</p>
              <ProviderForm />
            </section>
          )}
        </TranscriptView>
      )}
    </Page>
  );
}

function placeholder(hasCard: boolean, isLive: boolean): string {
  if (hasCard && matchMedia("(pointer: fine)").matches) {
    return "Message, or Esc then a number to answer";
  }
  return isLive ? "Add a message for the next step" : "Message the agent";
}
