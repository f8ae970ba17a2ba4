import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { ProgramFile } from "@/api/types";
import css from "./Files.module.css";
import { pictureSource } from "./pictures";

const MAX_HEIGHT_PX = 640;

interface Loaded {
  image: HTMLImageElement;
  width: number;
}

/** At the size that it is shown in, since a browser that shrinks a canvas drops thin lines. */
function draw(canvas: HTMLCanvasElement, image: HTMLImageElement) {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const density = Math.max(devicePixelRatio, 2);
  canvas.width = canvas.clientWidth * density;
  canvas.height = canvas.clientHeight * density;
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
}

/**
 * Only its pixels reach the page. An `img` would offer "Open image in new tab", where an SVG is a
 * page with scripts.
 */
export function Picture({ file }: { file: ProgramFile }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [loaded, setLoaded] = useState<Loaded | "broken">();
  useEffect(() => {
    const { url, width } = pictureSource(file);
    const image = new Image();
    image.onerror = () => setLoaded("broken");
    image.onload = () =>
      setLoaded(image.width && image.height ? { image, width: width ?? image.width } : "broken");
    image.src = url;
  }, [file]);

  useLayoutEffect(() => {
    const target = canvas.current;
    if (!target || typeof loaded !== "object") return;
    draw(target, loaded.image);
    const resizing = new ResizeObserver(() => draw(target, loaded.image));
    resizing.observe(target);
    return () => resizing.disconnect();
  }, [loaded]);

  if (!loaded) return null;
  if (loaded === "broken") return <p className={css.remark}>It is not a valid picture.</p>;
  const aspectRatio = loaded.image.width / loaded.image.height;
  const width = Math.min(loaded.width, MAX_HEIGHT_PX * aspectRatio);
  return (
    <div className={css.picture}>
      <canvas ref={canvas} role="img" aria-label={file.name} style={{ width, aspectRatio }} />
    </div>
  );
}
