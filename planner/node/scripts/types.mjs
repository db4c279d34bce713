// Turns the JSON Schemas of the Rust types into TypeScript.
import { compile } from "json-schema-to-typescript";

/** @typedef {import("json-schema-to-typescript").JSONSchema} Schema */
/** @typedef {Record<string, Schema>} Definitions */

/** @param {string} name */
const reference = (name) => ({ $ref: `#/definitions/${name}` });

/**
 * The answer to each `op`. Rust names it after the request, as in `plan` and `PlanAnswer`.
 * @param {Definitions} definitions
 * @returns {Schema}
 */
function answersByOp(definitions) {
  const properties = Object.fromEntries(
    (definitions.Request.oneOf ?? []).map((request) => {
      const op = String(request.properties?.op.const);
      const stem = op[0].toUpperCase() + op.slice(1);
      const name = [`${stem}Answer`, stem].find((name) => name in definitions);
      if (!name) throw new Error(`no type answers the request \`${op}\``);
      return [op, reference(name)];
    }),
  );
  return { type: "object", properties, required: Object.keys(properties) };
}

/**
 * Beside a `$ref`, any other key makes the compiler declare a numbered copy of the type.
 * @param {string} key
 * @param {any} value
 */
function withPlainReferences(key, value) {
  if (key === "default") return undefined;
  const { allOf, ...rest } = value ?? {};
  return allOf?.length === 1 && !rest.type ? { ...rest, tsType: allOf[0].$ref.split("/").pop() } : value;
}

/**
 * @param {string} schemas What the addon's `schemas()` returns.
 * @returns {Promise<string>}
 */
export async function typeScript(schemas) {
  /** @type {{ sent: Definitions, received: Definitions }} */
  const { sent, received } = JSON.parse(schemas, withPlainReferences);
  // A type that goes both ways is declared as it is received, with every field present.
  const definitions = { ...sent, ...received };
  const text = await compile({ ...answersByOp(definitions), definitions }, "Answers", {
    bannerComment: "// Made from the Rust types by scripts/build.mjs.",
    additionalProperties: false,
    unreachableDefinitions: true,
    ignoreMinAndMaxItems: true,
  });
  const provenance = /( \*\n)? \* This interface was referenced by .*\n.*\n/g;
  return text.replace(provenance, "").replaceAll("/**\n */\n", "");
}
