/** A model, a frame or an option cannot be used. The message is one line, for people to read. */
export class InputError extends Error {
  name = "InputError";
}
