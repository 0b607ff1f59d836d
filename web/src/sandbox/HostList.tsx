import { ListEditor } from "../settings/ListEditor";

interface Props {
  title?: string;
  hosts: readonly string[];
  /** Saves what `edit` makes of the stored list. */
  change: (edit: (hosts: string[]) => string[]) => Promise<unknown>;
}

export function HostList({ title, hosts, change }: Props) {
  return (
    <div className="space-y-1.5">
      {title && <h4 className="font-medium">{title}</h4>}
      <ListEditor
        label="Host"
        placeholder="api.example.com"
        entries={hosts.map((name) => ({ name }))}
        add={(host) => change((stored) => [...stored, host])}
        remove={(host) => change((stored) => stored.filter((other) => other !== host))}
      />
    </div>
  );
}
