import {
  CheckIcon,
  CommentIcon,
  CpuIcon,
  SparkleFillIcon,
  type Icon,
} from "@primer/octicons-react";
import { Panel } from "@/components/Panel";
import css from "./HowItWorks.module.css";

function Stage({ icon: Icon, name, children }: { icon: Icon; name: string; children: string }) {
  return (
    <div className={css.stage}>
      <Icon />
      <strong>{name}</strong>
      <span className="small muted">{children}</span>
    </div>
  );
}

export function HowItWorks() {
  return (
    <Panel title="How it works" padded>
      <figure className={css.figure}>
        <div className={css.diagram}>
          <Stage icon={CommentIcon} name="Question">
            with your files, and the chat so far
          </Stage>
          <span className={css.forth} />
          <div className={css.loop} data-tone="patch">
            <span className={css.loopName}>up to 8 turns</span>
            <Stage icon={SparkleFillIcon} name="Model">
              writes Python or JavaScript
            </Stage>
            <div className={css.both}>
              <span className={css.forth}>code</span>
              <span className={css.back}>output</span>
            </div>
            <Stage icon={CpuIcon} name="Interpreter">
              runs it in WebAssembly, in milliseconds
            </Stage>
          </div>
          <span className={css.forth} />
          <Stage icon={CheckIcon} name="Answer">
            from what really ran
          </Stage>
        </div>
        <figcaption className="muted">
          Each program starts fresh, with limits on its time, memory and output. It has the chat's
          files and no others, no shell, and no network but the hosts that the operator allows. If
          it fails, the model reads the error and corrects it.
        </figcaption>
      </figure>
    </Panel>
  );
}
