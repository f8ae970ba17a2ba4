// For each line on stdin, runs `true` through sandbox-runtime as a library and prints the seconds
// that it took. Usage: node sandbox_runtime_timer.mjs PATH_OF_THE_LIBRARY
import { execSync } from "node:child_process";
import { createInterface } from "node:readline";

const { SandboxManager } = await import(process.argv[2]);
await SandboxManager.initialize({
  network: { allowedDomains: [], deniedDomains: [] },
  filesystem: { denyRead: [], allowWrite: ["."], denyWrite: [] },
});
const requests = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
while (!(await requests.next()).done) {
  const start = performance.now();
  execSync(await SandboxManager.wrapWithSandbox("true"), { stdio: "ignore" });
  console.log((performance.now() - start) / 1000);
}
await SandboxManager.reset();
