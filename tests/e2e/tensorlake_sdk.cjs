// Drives the stand-in for Tensorlake with the vendor's SDK. test_tensorlake_stand_in.py runs it.

const assert = require("node:assert/strict");
const threads = require("node:worker_threads");

// Given any other host, the SDK calls the real service.
const apiUrl = process.env.TENSORLAKE_API_URL;
assert.equal(new URL(apiUrl).hostname, "127.0.0.1");
const options = { apiUrl, apiKey: process.env.TENSORLAKE_API_KEY };

// The SDK asks for Node 22, and lacks only this on Node 20.
threads.markAsUncloneable ??= () => {};
const { Sandbox } = require("tensorlake");

const HOME = "/home/tl-user";
const shell = (sandbox, script, more) => sandbox.run("sh", { args: ["-c", script], ...more });

async function checkRuns(sandbox) {
  const env = { WORD: "out" };
  const ran = await shell(sandbox, "echo $WORD; pwd; echo err >&2; exit 3", {
    env,
    workingDir: HOME,
  });
  assert.deepEqual([ran.stdout, ran.stderr, ran.exitCode], [`out\n${HOME}`, "err", 3]);
  assert.equal((await shell(sandbox, "exec sleep 60", { timeout: 0.1 })).exitCode, -9);
  assert.equal((await shell(sandbox, String.raw`printf 'a\r\n\377\nb\n'`)).stdout, "a");
}

async function checkProcesses(sandbox) {
  const { pid } = await sandbox.startProcess("sh", { args: ["-c", "echo up; exec sleep 60"] });
  const lines = [];
  for await (const event of sandbox.followOutput(pid)) {
    lines.push(event.line);
    await sandbox.sendSignal(pid, 15);
  }
  assert.deepEqual(lines, ["up"]);
  const ended = await sandbox.getProcess(pid);
  assert.deepEqual([ended.status, ended.signal], ["signaled", 15]);
  assert.deepEqual((await sandbox.getStdout(pid)).lines, ["up"]);
  assert.ok((await sandbox.listProcesses()).some((one) => one.pid === pid));
  await assert.rejects(sandbox.killProcess(pid), /not running/);
}

async function checkFiles(sandbox) {
  const path = `${HOME}/new/a b+c`;
  const bytes = Buffer.from([0, 255, 13, 10]);
  await sandbox.writeFile(path, bytes);
  assert.deepEqual(Buffer.from(await sandbox.readFile(path)), bytes);
  const [entry] = (await sandbox.listDirectory(`${HOME}/new`)).entries;
  assert.deepEqual([entry.name, entry.isDir, entry.size], ["a b+c", false, 4]);
  await sandbox.deleteFile(path);
  await assert.rejects(sandbox.readFile(path), /NOT_FOUND/);
  await assert.rejects(sandbox.writeFile("/workspace/file", bytes), /INTERNAL_ERROR/);
}

async function checkSnapshots(sandbox) {
  await shell(sandbox, `echo kept >${HOME}/file; echo lost >/tmp/file`);
  const { snapshotId } = await sandbox.checkpoint({ checkpointType: "filesystem" });
  const fork = await Sandbox.create({ ...options, snapshotId });
  assert.equal((await shell(fork, `cat ${HOME}/file /tmp/file`)).stdout, "kept");
  assert.deepEqual(
    (await sandbox.listSnapshots()).map((one) => one.snapshotId),
    [snapshotId],
  );
  await fork.terminate();
  await Sandbox.deleteSnapshot(snapshotId, options);
}

async function main() {
  await assert.rejects(Sandbox.create({ ...options, apiKey: "wrong" }), /invalid credentials/);
  const sandbox = await Sandbox.create({
    ...options,
    ...{ name: "named", image: "custom", cpus: 2, memoryMb: 2048, diskMb: 10240, timeoutSecs: 900 },
    ...{ allowInternetAccess: false, denyOut: ["240.0.0.1"] },
  });
  assert.equal((await sandbox.health()).healthy, true);
  await checkRuns(sandbox);
  await checkProcesses(sandbox);
  await checkFiles(sandbox);
  await checkSnapshots(sandbox);
  await sandbox.terminate();
  assert.deepEqual(
    (await Sandbox.list(options)).map((one) => one.status),
    ["terminated", "terminated"],
  );
}

main();
