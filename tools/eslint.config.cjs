// ./dev installs these two packages, and points NODE_PATH at them.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  // Hooks run on the Node.js that a project pins, from 12 on.
  {
    files: ["orchestrator/**/*.cjs"],
    rules: {
      "no-restricted-syntax": [
        "error",
        "ChainExpression",
        "PropertyDefinition",
        "[operator=/^(\\?\\?=?|\\|\\|=|&&=)$/]",
        "MemberExpression[property.name=/^(at|findLast|hasOwn|replaceAll)$/]",
      ],
    },
  },
];
