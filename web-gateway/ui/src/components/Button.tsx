import type { Icon } from "@primer/octicons-react";
import clsx from "clsx";
import type { ComponentProps } from "react";
import { Link } from "react-router";
import css from "./Button.module.css";
import { Spinner } from "./ToneIcon";

interface Look {
  variant?: "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: Icon;
}

const classOf = ({ variant, small }: Look) =>
  clsx(css.button, variant && css[variant], small && css.small);

type ButtonProps = Look & ComponentProps<"button"> & { busy?: boolean };

/**
 * One that is busy or disabled ignores presses, but keeps the keyboard's focus. Show opposites, such
 * as Cancel and Resume, side by side with one disabled: never put one in the other's place.
 */
export function Button({
  variant,
  small,
  icon: Icon,
  busy,
  disabled,
  onClick,
  children,
  ...rest
}: ButtonProps) {
  const isOff = busy || disabled;
  return (
    <button
      type="button"
      className={classOf({ variant, small })}
      aria-disabled={isOff}
      onClick={isOff ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton({
  variant,
  small,
  icon: Icon,
  children,
  ...rest
}: Look & ComponentProps<typeof Link>) {
  return (
    <Link className={classOf({ variant, small })} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}
