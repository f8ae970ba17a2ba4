// Runs programs of one language, one after another: node worker.mjs LANGUAGE LIMITS_AS_JSON

import { Call } from "./call.mjs";
import { receive, send } from "./channel.mjs";
import { startJavaScript } from "./javascript.mjs";
import { startPython } from "./python.mjs";

const [language, limitsText] = process.argv.slice(2);
/** @type {import("./call.mjs").Limits} */
const limits = JSON.parse(limitsText);
const files = new URL(`${language}/`, import.meta.url);
const engine = await (language === "python" ? startPython : startJavaScript)(files, limits);

// V8 compiles a Wasm function when it is first called.
const failure = await engine.run(new Call({ code: engine.warmUp, input: "", bundle: "" }, limits));
if (failure !== null) throw new Error(failure);
await engine.reset();
send("ready");

for (;;) {
  const call = new Call(JSON.parse(receive().toString()), limits);
  call.end(await engine.run(call));
  await engine.reset();
}
