import { DownloadIcon } from "@primer/octicons-react";
import type { ReactNode } from "react";
import { LinkButton } from "./Button";

export function DownloadButton(props: { url: string; filename: string; children: ReactNode }) {
  return (
    <LinkButton
      small
      reloadDocument
      variant="quiet"
      icon={DownloadIcon}
      to={props.url}
      download={props.filename}
    >
      {props.children}
    </LinkButton>
  );
}
