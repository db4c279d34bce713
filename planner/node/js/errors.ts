import type { ErrorBody } from "./protocol.js";

/** A fault that leaves no answer to give. A fault in one plugin is a diagnostic in the answer instead. */
export class PlugplanError extends Error {
  override name = "PlugplanError";
  /** A stable label, such as `config-unreadable`. */
  readonly code: string;
  /** The next step to take. */
  readonly help: string | undefined;

  constructor({ code, message, help }: ErrorBody, options?: { cause: unknown }) {
    super(message, options);
    this.code = code;
    this.help = help ?? undefined;
  }
}
