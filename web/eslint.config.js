import js from "@eslint/js";

const asMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-shadow": "error",
      "no-eval": "error",
      "no-undef": "off", // tsc knows the browser's names
      "no-restricted-properties": [
        "error",
        ...asMarkup.map((property) => ({ property, message: "A trial's text must stay text. Use h()." })),
      ],
    },
  },
];
