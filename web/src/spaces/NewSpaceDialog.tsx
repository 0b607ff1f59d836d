import * as Dialog from "@radix-ui/react-dialog";
import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { type SubmitEvent, useRef, useState } from "react";
import { useShell } from "../shell/context";
import { Button } from "../ui/Button";
import { Checkbox, Field } from "../ui/Field";
import { ErrorNote } from "../ui/ProblemNote";
import { RepoPicker } from "./RepoPicker";
import { useRepoChoice } from "./useRepoChoice";

export function NewSpaceDialog({ onClose }: { onClose: () => void }) {
  const { workspace } = useShell();
  const navigate = useNavigate();
  const choice = useRepoChoice();
  const nameInput = useRef<HTMLInputElement>(null);
  const [opener] = useState(document.activeElement);
  const [id] = useState(() => crypto.randomUUID());
  const [name, setName] = useState("");
  const [isBlank, setBlank] = useState(false);
  const [from, setFrom] = useState("");
  const [agents, setAgents] = useState<string[]>([]);
  const hasRepos = choice.chosen.length > 0;

  const create = useMutation({
    mutationFn: choice.createSpace,
    onSuccess: (space) => {
      onClose();
      void navigate({ to: "/spaces/$space", params: { space: space.id } });
    },
  });

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (name.trim()) {
      create.mutate({
        id,
        name: name.trim(),
        agents,
        from: (hasRepos && from.trim()) || undefined,
      });
    } else {
      setBlank(true);
      nameInput.current?.focus();
    }
  }

  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 overflow-y-auto bg-scrim p-3 sm:pt-[12vh]">
          <Dialog.Content
            className="mx-auto max-w-lg animate-appear rounded-xl border bg-raised shadow-float outline-none"
            onCloseAutoFocus={() => {
              // After a space is made, its composer has the focus.
              if (document.activeElement === document.body && opener instanceof HTMLElement) {
                opener.focus();
              }
            }}
          >
            <form onSubmit={submit}>
              <div className="space-y-4 p-5">
                <div>
                  <Dialog.Title className="text-base font-semibold">New space</Dialog.Title>
                  <Dialog.Description className="text-soft">
                    One conversation, with its own copy of each repo.
                  </Dialog.Description>
                </div>
                <Field
                  ref={nameInput}
                  label="Name"
                  aria-required
                  placeholder="What is this space for?"
                  value={name}
                  error={isBlank ? "Give the space a name." : undefined}
                  onValue={(value) => {
                    setName(value);
                    setBlank(false);
                  }}
                />
                <RepoPicker choice={choice} />
                {hasRepos && (
                  <Field
                    label="Start from"
                    optional
                    placeholder="A branch, tag or commit"
                    help="If empty, your checkout as it stands, uncommitted changes included."
                    value={from}
                    onValue={setFrom}
                  />
                )}
                <fieldset>
                  <legend className="mb-1.5 font-medium">
                    Agents <span className="pl-0.5 text-xs font-normal text-faint">optional</span>
                  </legend>
                  <div className="flex flex-wrap gap-x-4 gap-y-1">
                    {workspace.agents.map((agent) => (
                      <Checkbox
                        key={agent}
                        checked={agents.includes(agent)}
                        onChecked={(ticked) =>
                          setAgents(
                            ticked ? [...agents, agent] : agents.filter((other) => other !== agent),
                          )
                        }
                      >
                        @{agent}
                      </Checkbox>
                    ))}
                  </div>
                </fieldset>
                <ErrorNote error={create.error} />
              </div>
              <div className="flex justify-end gap-2 border-t px-5 py-3">
                <Button look="quiet" onClick={onClose}>
                  Cancel
                </Button>
                <Button type="submit" look="primary" busy={create.isPending}>
                  Create space
                </Button>
              </div>
            </form>
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
