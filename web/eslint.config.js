import js from "@eslint/js";

const markupProperties = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];
const message = "Text from a trial must stay text. Pass it to h() as a child.";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-shadow": "error",
      "no-eval": "error",
      "no-undef": "off", // tsc checks this, and knows the browser's globals.
      "no-restricted-properties": ["error", ...markupProperties.map((property) => ({ property, message }))],
      // Preact would insert these props as markup.
      "no-restricted-syntax": [
        "error",
        ...["dangerouslySetInnerHTML", ...markupProperties].flatMap((prop) =>
          ["name", "value"].map((field) => ({ selector: `Property[key.${field}="${prop}"]`, message })),
        ),
      ],
    },
  },
];
