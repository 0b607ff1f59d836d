import { useMutation } from "@tanstack/react-query";
import { api } from "../api/client";
import { putWorkspace } from "../api/queries";
import { ModelPicker } from "../models/ModelPicker";
import { ProviderForm } from "../models/ProviderForm";
import { AddRepo } from "../repos/AddRepo";
import { RepoForm } from "../repos/RepoForm";
import { useShell } from "../shell/context";
import { ErrorNote } from "../ui/ProblemNote";
import { Section } from "./Section";

export function General() {
  const { workspace } = useShell();
  const setDefault = useMutation({ mutationFn: api.setDefaultModel, onSuccess: putWorkspace });
  return (
    <>
      <Section
        id="providers"
        title="Providers"
        about="Connect a provider, or replace its key or address."
      >
        <div className="rounded-xl border p-4">
          <ProviderForm />
        </div>
      </Section>
      <Section
        id="model"
        title="Default model"
        about="A space uses it until you pick another there."
      >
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
      <Section
        id="repos"
        title="Repos"
        about="Each space works in its own copy, never in your checkout."
      >
        <div className="boxed">
          {workspace.repos.map((repo) => (
            <RepoForm key={repo.id} repo={repo} />
          ))}
          <div className="p-4">
            <AddRepo />
          </div>
        </div>
      </Section>
      <p className="text-xs text-faint">Reins {workspace.version}</p>
    </>
  );
}
