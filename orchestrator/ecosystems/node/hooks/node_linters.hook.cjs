// For a round with control tests. A linter that goes before the tests would judge our code in place
// of the project's, which it has already seen in a round without them.
"use strict";

const LINTER =
  /\/node_modules\/(eslint|xo|(semi|ts-)?standard|tslint|jshint|jscs|oxlint|eclint|@biomejs\/biome)\//;
const FORMATTER = /\/node_modules\/(prettier|dprint|oxfmt|gts)\//;

/** @param {import("./node_start.cjs").Program} program */
exports.attach = ({ script }) => {
  const has = (/** @type {RegExp} */ flag) => process.argv.slice(2).some((word) => flag.test(word));
  const onlyChecks = FORMATTER.test(script)
    ? has(/^(--check|--list-different|-c|-l|check|lint)$/)
    : LINTER.test(script);
  if (!onlyChecks || has(/^--(fix|write|apply|stdin|version)/)) return;
  console.error("fixrunner: this linter is left out of the round with control tests.");
  process.exit(0);
};
