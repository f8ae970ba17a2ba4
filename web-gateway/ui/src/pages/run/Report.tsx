import { Panel } from "@/components/Panel";
import css from "./Report.module.css";

export function Report({ text }: { text: string }) {
  return (
    <Panel padded title="Bug report">
      <div className={css.report} role="group" aria-label="Its text" tabIndex={0}>
        {text}
      </div>
    </Panel>
  );
}
