// For a project whose scripts set NODE_OPTIONS, which drops the hooks: puts a `node` that adds them
// again at the front of the PATH of whatever this process starts, until a framework reports.
"use strict";

exports.attach = () => {
  const { prototype } = require("child_process").ChildProcess;
  require("./node_patching.cjs").wrap(prototype, "spawn", (proceed, _, [options]) => {
    if (process.env.NODE_OPTIONS?.includes(__dirname)) {
      options.envPairs = options.envPairs.map((/** @type {string} */ pair) =>
        pair.replace(/^PATH=/, () => `PATH=${__dirname}/bin:`),
      );
    }
    return proceed();
  });
};
