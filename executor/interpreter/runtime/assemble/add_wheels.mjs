// node add_wheels.mjs REQUIREMENTS FOLDER: fetches the operator's wheels with uv, and adds them to
// a copy of the Python interpreter's folder. The executor runs it in a workspace.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import { addWheels } from "./site.mjs";

const ABI = "pyemscripten_2026_0";
const PLATFORM = ["--python-platform", `wasm32-${ABI}`, "--python-version", "3.14"];
const WHEEL_RULE = `A wheel must be pure Python, or built for ${ABI}_wasm32 and CPython 3.14.`;
// uv reads none of pip's settings. Each is given as a variable, unless the operator has set that.
const PIP_SETTINGS = {
  "index-url": "UV_DEFAULT_INDEX",
  "extra-index-url": "UV_INDEX",
  "find-links": "UV_FIND_LINKS",
  "trusted-host": "UV_INSECURE_HOST",
  cert: "SSL_CERT_FILE",
};

/** From the file that the executor writes for every workspace. @returns {Record<string, string>} */
function pipSettings() {
  const file = join(homedir(), ".config/pip/pip.conf");
  const lines = existsSync(file) ? readFileSync(file, "utf8").matchAll(/^(\S+) = (.+)$/gm) : [];
  return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
}

/** @param {string} requirements @param {string} target */
function install(requirements, target) {
  const pip = pipSettings();
  /** @type {NodeJS.ProcessEnv} */
  const env = { UV_SYSTEM_CERTS: "1", ...process.env };
  if (env.UV_INDEX_URL) delete pip["index-url"];
  for (const [name, variable] of Object.entries(PIP_SETTINGS)) {
    env[variable] ??= name === "find-links" ? pip[name]?.replaceAll(" ", ",") : pip[name];
  }
  const options = ["--quiet", "--no-cache", "--no-deps", "--require-hashes", "--only-binary=:all:"];
  if (/^(1|true|yes|on)$/i.test(pip["no-index"] ?? "")) options.push("--no-index");
  const { status, stderr, error } = spawnSync(
    "uv",
    ["pip", "install", ...options, ...PLATFORM, "--target", target, "--requirement", requirements],
    { env, encoding: "utf8" },
  );
  if (status === 0) return;
  if (error) throw error;
  const isForeign = /no usable wheels|no wheels with a matching/.test(stderr);
  throw new Error(isForeign ? `${stderr.split("\nhint:")[0]}${WHEEL_RULE}` : stderr);
}

const [requirements, folder] = process.argv.slice(2);
const wheels = mkdtempSync("wheels-");
try {
  install(requirements, wheels);
  const { version } = JSON.parse(readFileSync(join(folder, "contents.json"), "utf8"));
  addWheels(wheels, folder, version);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
rmSync(wheels, { recursive: true });
