import type { ProgramFile } from "@/api/types";

const SVG_NAMESPACE = 'xmlns="http://www.w3.org/2000/svg"';

export const isPicture = (name: string) => /\.(svg|png|jpe?g|gif|webp)$/i.test(name);

/** As an image: there an SVG runs no script and loads nothing. */
export function pictureSource({ name, base64 }: ProgramFile): { url: string; width?: number } {
  // Browsers tell the other formats by their content.
  if (!/\.svg$/i.test(name)) return { url: `data:image/png;base64,${base64}` };

  // It is often written as for an HTML page, which needs no namespace and no size.
  let svg = atob(base64).replace(/^[\t\n\r ]+/, "");
  const root = /<svg\b[^<>]*/.exec(svg)?.[0] ?? "";
  if (!/\sxmlns\s*=/.test(root)) svg = svg.replace("<svg", `<svg ${SVG_NAMESPACE}`);
  const viewWidth = /\sviewBox=["'](?:[^\s,"']+[\s,]+){2}([\d.]+)/.exec(root)?.[1];
  const hasWidth = /\swidth=["'][\d.]+[a-z]*["']/.test(root);
  return {
    url: `data:image/svg+xml;base64,${btoa(svg)}`,
    width: hasWidth || !viewWidth ? undefined : Math.max(Number(viewWidth), 480),
  };
}
