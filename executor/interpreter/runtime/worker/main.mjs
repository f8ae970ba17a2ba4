// Runs programs of one language, one after another: node worker.mjs LANGUAGE LIMITS_AS_JSON FOLDER

import { Call } from "./call.mjs";
import { receive, send } from "./channel.mjs";
import { startJavaScript } from "./javascript.mjs";
import { startPython } from "./python.mjs";

// A worker that a program has left larger than this is replaced.
const MAX_RESIDENT_BYTES = 190 << 20;

const [language, limitsText, folder] = process.argv.slice(2);
/** @type {import("./call.mjs").Limits} */
const limits = JSON.parse(limitsText);
const engine = await (language === "python" ? startPython : startJavaScript)(folder, limits);

// V8 compiles a Wasm function when it is first called.
const warmUp = { code: engine.warmUp, input: "", bundle: "", files: [] };
const failure = await engine.run(new Call(warmUp, limits));
if (failure !== null) throw new Error(failure);
await engine.reset();
send("ready");

for (;;) {
  const call = new Call(JSON.parse(receive().toString()), limits);
  const error = await engine.run(call);
  call.end(error, process.memoryUsage.rss() > MAX_RESIDENT_BYTES + (engine.extraBytes?.() ?? 0));
  await engine.reset();
}
