// The socket to the executor, which is this process's descriptor 0. worker_process.h
// describes the frames. All calls block: a program cannot be suspended in the middle of Wasm.

import { readSync, writeSync } from "node:fs";

const SOCKET = 0;
const HEAD_BYTES = 5;

/** @typedef {keyof typeof KINDS} Kind */
const KINDS = { ready: "r", stdout: "1", stderr: "2", question: "q", file: "f", end: "e" };

/** @param {Kind} kind @param {Uint8Array} payload */
export function send(kind, payload = Buffer.alloc(0)) {
  const frame = Buffer.allocUnsafe(HEAD_BYTES + payload.length);
  frame.write(KINDS[kind]);
  frame.writeUInt32LE(payload.length, 1);
  frame.set(payload, HEAD_BYTES);
  for (let sent = 0; sent < frame.length; ) sent += writeSync(SOCKET, frame, sent);
}

/** The payload of the next frame. The process ends once the executor has hung up. */
export function receive() {
  return readExactly(readExactly(HEAD_BYTES).readUInt32LE(1));
}

/** @param {number} size */
function readExactly(size) {
  const bytes = Buffer.allocUnsafe(size);
  for (let filled = 0; filled < size; ) {
    const count = readSync(SOCKET, bytes, filled, size - filled, null);
    if (count === 0) process.exit(0);
    filled += count;
  }
  return bytes;
}
