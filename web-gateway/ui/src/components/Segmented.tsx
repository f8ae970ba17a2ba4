import { useId } from "react";
import css from "./Segmented.module.css";

export interface Choice<Value> {
  value: Value;
  label: string;
  /** Disables the choice, and says how to turn it on. */
  unavailable?: string;
}

interface Props<Value> {
  label: string;
  choices: Choice<Value>[];
  value: Value;
  onChange: (value: Value) => void;
  /** Leaves the label to screen readers, and why a choice is unavailable to its tooltip. */
  bare?: boolean;
}

/** Radio buttons that look like one switch. */
export function Segmented<Value extends string>({
  label,
  choices,
  value,
  onChange,
  bare,
}: Props<Value>) {
  const name = useId();
  return (
    <fieldset>
      <legend className={bare ? "unseen" : css.legend}>{label}</legend>
      <div className={css.choices}>
        {choices.map((choice) => (
          <label key={choice.value} className={css.choice} title={choice.unavailable}>
            <input
              type="radio"
              name={name}
              checked={choice.value === value}
              disabled={choice.unavailable !== undefined}
              onChange={() => onChange(choice.value)}
            />
            {choice.label}
          </label>
        ))}
      </div>
      {!bare &&
        choices
          .filter((choice) => choice.unavailable)
          .map((choice) => (
            <p key={choice.value} className={css.reason}>
              {choice.unavailable}
            </p>
          ))}
    </fieldset>
  );
}
