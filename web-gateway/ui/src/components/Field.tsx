import { useId, type ComponentProps, type ReactNode } from "react";
import css from "./Field.module.css";

interface Labelled {
  label: string;
  hint?: ReactNode;
  /** Why the value was refused. */
  error?: string;
}

interface ControlAttributes {
  id: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
}

function useRemarks({ hint, error }: Omit<Labelled, "label">): [ControlAttributes, ReactNode] {
  const id = useId();
  const described = [error && `${id}-error`, hint && `${id}-hint`].filter(Boolean).join(" ");
  return [
    { id, "aria-describedby": described || undefined, "aria-invalid": error ? true : undefined },
    <>
      {error && (
        <p id={`${id}-error`} className={css.error} role="alert">
          {error}
        </p>
      )}
      {hint && (
        <p id={`${id}-hint`} className="small muted">
          {hint}
        </p>
      )}
    </>,
  ];
}

interface FieldProps extends Labelled {
  /** Makes the control, which must take these attributes. */
  children: (attributes: ControlAttributes) => ReactNode;
}

export function Field({ label, children, ...words }: FieldProps) {
  const [attributes, remarks] = useRemarks(words);
  return (
    <div className={css.field}>
      <label htmlFor={attributes.id}>{label}</label>
      {children(attributes)}
      {remarks}
    </div>
  );
}

interface Controlled<Value> extends Labelled {
  name?: string;
  value: Value;
  onChange: (value: Value) => void;
}

type TextProps = Controlled<string> &
  Pick<ComponentProps<"input">, "placeholder" | "required" | "disabled" | "inputMode">;

const AS_CODE = { className: "mono", spellCheck: false, autoCapitalize: "off" };

/** One line of code-like text: a command, a path, a name. */
export function TextField({ label, hint, error, onChange, ...rest }: TextProps) {
  return (
    <Field label={label} hint={hint} error={error}>
      {(attributes) => (
        <input
          {...attributes}
          {...rest}
          {...AS_CODE}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

/** Several lines, of code-like text unless they are `prose`. */
export function LinesField({
  label,
  hint,
  error,
  onChange,
  prose,
  ...rest
}: TextProps & { rows: number; prose?: boolean }) {
  return (
    <Field label={label} hint={hint} error={error}>
      {(attributes) => (
        <textarea
          {...attributes}
          {...rest}
          {...(!prose && AS_CODE)}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

export function CheckField({ label, name, value, onChange, ...words }: Controlled<boolean>) {
  const [attributes, remarks] = useRemarks(words);
  return (
    <div className={css.check}>
      <input
        {...attributes}
        type="checkbox"
        name={name}
        checked={value}
        onChange={(event) => onChange(event.target.checked)}
      />
      <label htmlFor={attributes.id}>{label}</label>
      {remarks}
    </div>
  );
}
