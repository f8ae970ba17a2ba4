// The parts of the Fetch standard that need no streams.

import { ask, fromBase64, toBase64, toBytes } from "./host.mjs";

/** @type {(message: Message) => Uint8Array} */
let bytesOf;

class Message {
  #bytes;

  /** @param {unknown} body @param {HeadersInit} [headers] */
  constructor(body, headers) {
    this.headers = new Headers(headers);
    this.#bytes = toBytes(body ?? "");
    if (this.headers.has("content-type")) return;
    if (typeof body === "string") this.headers.set("content-type", "text/plain;charset=UTF-8");
    if (body instanceof URLSearchParams) {
      this.headers.set("content-type", "application/x-www-form-urlencoded;charset=UTF-8");
    }
  }

  static {
    bytesOf = (message) => message.#bytes;
  }

  async bytes() {
    return this.#bytes.slice();
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async text() {
    return new TextDecoder().decode(this.#bytes);
  }

  async json() {
    return JSON.parse(await this.text());
  }
}

/** @typedef {{ method?: string, headers?: HeadersInit, body?: unknown }} RequestOptions */

export class Request extends Message {
  /** @param {Request | URL | string} target @param {RequestOptions} options */
  constructor(target, options = {}) {
    const base = target instanceof Request ? target : undefined;
    super(options.body ?? (base && bytesOf(base)), options.headers ?? base?.headers);
    /** @type {string} */
    this.url = base?.url ?? new URL(String(target)).href;
    /** @type {string} */
    this.method = (options.method ?? base?.method ?? "GET").toUpperCase();
  }
}

/** @typedef {{ status?: number, statusText?: string, headers?: HeadersInit }} ResponseOptions */

export class Response extends Message {
  url = "";

  /** @param {unknown} [body] @param {ResponseOptions} options */
  constructor(body, { status = 200, statusText = "", headers } = {}) {
    super(body, headers);
    this.status = status;
    this.statusText = statusText;
    this.ok = status >= 200 && status < 300;
  }

  /** @param {unknown} value @param {ResponseOptions} options */
  static json(value, options = {}) {
    const headers = new Headers(options.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...options, headers });
  }

  /** @param {URL | string} location */
  static redirect(location, status = 302) {
    return new Response(null, { status, headers: { location: String(location) } });
  }
}

/** @param {Request | URL | string} target @param {RequestOptions} [options] */
export async function fetch(target, options) {
  const request = new Request(target, options);
  const { method, url } = request;
  const headers = Object.fromEntries(request.headers);
  const body = toBase64(bytesOf(request));
  const answer = ask({ op: "http", method, url, headers, body }, TypeError);
  return Object.assign(new Response(fromBase64(answer.body), answer), { url: answer.url });
}
