import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../api/client";
import { putRepo } from "../api/queries";
import type { Repo } from "../api/types";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { isEnter } from "../ui/keys";
import { ErrorNote } from "../ui/ProblemNote";

interface Props {
  autoFocus?: boolean;
  onAdded?: (repo: Repo) => void;
}

/** Not a form, since it also stands inside one. */
export function AddRepo({ autoFocus, onAdded }: Props) {
  const [path, setPath] = useState("");
  const add = useMutation({
    mutationFn: api.addRepo,
    onSuccess: (repo) => {
      putRepo(repo);
      setPath("");
      onAdded?.(repo);
    },
  });
  const submit = () => path.trim() && add.mutate(path.trim());
  return (
    <div className="space-y-2">
      <Field
        label="Path to a git checkout"
        placeholder="~/code/project"
        autoFocus={autoFocus}
        value={path}
        onValue={setPath}
        onKeyDown={(event) => {
          if (!isEnter(event)) return;
          event.preventDefault();
          submit();
        }}
        action={
          <Button disabled={!path.trim()} busy={add.isPending} onClick={submit}>
            Add repo
          </Button>
        }
      />
      <ErrorNote error={add.error} />
    </div>
  );
}
