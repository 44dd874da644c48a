import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // The page's scripts share one scope, and tsc checks the names that cross files.
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }], eqeqeq: "error" },
  },
];
