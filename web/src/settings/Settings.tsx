import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { putWorkspace } from "../api/queries";
import { ModelPicker } from "../models/ModelPicker";
import { ProviderForm } from "../models/ProviderForm";
import { AddRepo } from "../repos/AddRepo";
import { RepoForm } from "../repos/RepoForm";
import { useShell } from "../shell/context";
import { Page } from "../shell/Page";
import { ErrorNote } from "../ui/ProblemNote";

function Section({
  title,
  about,
  children,
}: {
  title: string;
  about: string;
  children: ReactNode;
}) {
  return (
    <section aria-label={title}>
      <h2 className="text-base font-semibold">{title}</h2>
      <p className="mb-3 text-soft">{about}</p>
      {children}
    </section>
  );
}

export function Settings() {
  const { workspace } = useShell();
  const setDefault = useMutation({ mutationFn: api.setDefaultModel, onSuccess: putWorkspace });
  return (
    <Page title="Settings">
      <div className="overflow-y-auto">
        <div className="column space-y-9 py-8">
          <Section title="Providers" about="Connect a provider, or replace its key or address.">
            <div className="rounded-xl border p-4">
              <ProviderForm />
            </div>
          </Section>
          <Section title="Default model" about="A space uses it until you pick another there.">
            <div className="space-y-2">
              <ModelPicker
                label="Default model"
                look="plain"
                model={workspace.default_model}
                onPick={setDefault.mutate}
              />
              <ErrorNote error={setDefault.error} />
            </div>
          </Section>
          <Section title="Repos" about="Each space works in its own copy, never in your checkout.">
            <div className="divide-y rounded-xl border">
              {workspace.repos.map((repo) => (
                <RepoForm key={repo.id} repo={repo} />
              ))}
              <div className="p-4">
                <AddRepo />
              </div>
            </div>
          </Section>
          <p className="text-xs text-faint">Reins {workspace.version}</p>
        </div>
      </div>
    </Page>
  );
}
