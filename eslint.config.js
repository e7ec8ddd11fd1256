import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", "build"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": ["error", { destructuring: "all" }] },
  },
  // The runtime needs no DOM.
  {
    files: ["**/web/runtime/**", "**/web/page/worker.js"],
    rules: { "no-restricted-globals": ["error", "window", "document"] },
  },
];
