import createClient from "openapi-fetch";
import type { ErrorBody, paths, Upload } from "./types";

export const api = createClient<paths>();

/** A request that failed. Its status is 0 if no answer came. */
export class ApiError extends Error {
  /** By the request's top-level key. */
  readonly fieldErrors: Record<string, string[]>;

  constructor(
    readonly status: number,
    body?: unknown,
  ) {
    super(explain(status, body));
    this.fieldErrors = (body as ErrorBody | null | undefined)?.details?.fieldErrors ?? {};
  }
}

function explain(status: number, body: unknown): string {
  if (status === 0) return "The server cannot be reached.";
  // A proxy in between may answer with anything.
  if (typeof body !== "object" || body === null || !("error" in body)) {
    return `The server answered with status ${status}.`;
  }
  const { error, message, details } = body as ErrorBody;
  const problems = details && [...details.formErrors, ...Object.values(details.fieldErrors).flat()];
  return problems?.join("; ") ?? message ?? error;
}

export const hasStatus = (error: unknown, status: number) =>
  error instanceof ApiError && error.status === status;

/** The body of a call to `api`. Throws an ApiError. */
export async function bodyOf<Body>(
  call: Promise<{ data?: Body; error?: unknown; response: Response }>,
): Promise<Body> {
  const { data, error, response } = await call.catch(() => {
    throw new ApiError(0);
  });
  if (!response.ok) throw new ApiError(response.status, error);
  return data as Body;
}

/** Uses XMLHttpRequest, since fetch tells nothing of an upload's progress. */
export function uploadZip(
  file: File,
  onProgress: (fraction: number) => void,
  signal: AbortSignal,
): Promise<Upload> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => {
      if (request.status === 201) resolve(request.response as Upload);
      else reject(new ApiError(request.status, request.response));
    };
    signal.addEventListener("abort", () => request.abort());

    const form = new FormData();
    form.set("file", file);
    request.open("POST", "/api/uploads");
    request.send(form);
  });
}
