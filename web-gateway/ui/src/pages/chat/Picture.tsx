import { useEffect, useRef, useState } from "react";
import type { ProgramFile } from "@/api/types";
import css from "./Files.module.css";
import { pictureSource } from "./pictures";

// Sharp on a dense screen, and when zoomed.
const PIXELS_PER_POINT = 3;
const MAX_SIDE_PIXELS = 3000;

/**
 * Only its pixels reach the page. An `img` would offer "Open image in new tab", where an SVG is a
 * page with scripts.
 */
export function Picture({ file }: { file: ProgramFile }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [width, setWidth] = useState<number | "broken">();
  useEffect(() => {
    const source = pictureSource(file);
    const image = new Image();
    image.onerror = () => setWidth("broken");
    image.onload = () => {
      const target = canvas.current;
      const pen = target?.getContext("2d");
      if (!target || !pen || !image.width || !image.height) {
        setWidth("broken");
        return;
      }
      const shown = source.width ?? image.width;
      const scale = Math.min(
        (PIXELS_PER_POINT * shown) / image.width,
        MAX_SIDE_PIXELS / Math.max(image.width, image.height),
      );
      target.width = Math.ceil(image.width * scale);
      target.height = Math.ceil(image.height * scale);
      pen.fillStyle = "white";
      pen.fillRect(0, 0, target.width, target.height);
      pen.drawImage(image, 0, 0, target.width, target.height);
      setWidth(shown);
    };
    image.src = source.url;
  }, [file]);

  if (width === "broken") return <p className={css.remark}>It is not a valid picture.</p>;
  return (
    <div className={css.picture} hidden={!width}>
      <canvas ref={canvas} role="img" aria-label={file.name} style={{ width }} />
    </div>
  );
}
