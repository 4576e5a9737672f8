// Run from the repository's root, with --config.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: {
      curly: "error",
      eqeqeq: "error",
      "max-len": ["error", 100],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  // Tests, too, have functions that run in the page.
  { languageOptions: { globals: globals.browser } },
  { ignores: ["server/**"], languageOptions: { globals: globals.node } },
];
