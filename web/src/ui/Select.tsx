interface Props<Value> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string; disabled?: boolean }[];
  disabled?: boolean;
  onValue: (value: Value) => void;
}

export function Select<Value extends string>(props: Props<Value>) {
  return (
    <select
      aria-label={props.label}
      className="input w-auto shrink-0 px-1.5 disabled:opacity-60"
      value={props.value}
      disabled={props.disabled}
      onChange={(event) => props.onValue(event.target.value as Value)}
    >
      {props.options.map(({ value, label, disabled }) => (
        <option key={value} value={value} disabled={disabled}>
          {label}
        </option>
      ))}
    </select>
  );
}
