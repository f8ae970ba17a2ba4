import {
  AlertFillIcon,
  CheckCircleFillIcon,
  FileDiffIcon,
  SkipIcon,
  XCircleFillIcon,
} from "@primer/octicons-react";
import type { Tone } from "@/lib/vocabulary";
import css from "./ToneIcon.module.css";

const ICONS = {
  good: CheckCircleFillIcon,
  bad: XCircleFillIcon,
  warn: AlertFillIcon,
  busy: Spinner,
  patch: FileDiffIcon,
  plain: SkipIcon,
};

export function Spinner({ size = 16 }: { size?: number }) {
  return <span className={css.spinner} style={{ width: size, height: size }} />;
}

/** Each tone has a shape too, for those who cannot tell the colours apart. */
export function ToneIcon({ tone, label, size }: { tone: Tone; label?: string; size?: number }) {
  const Icon = ICONS[tone];
  return (
    <span className={css.icon} data-tone={tone} role={label && "img"} aria-label={label}>
      <Icon size={size} />
    </span>
  );
}
