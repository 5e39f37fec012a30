import { BridgeError, Connection, type During } from "./connection.ts";
import { messageOf } from "./debug.ts";
import { type Calls, PROTOCOL, VERSION } from "./protocol.ts";

const IDLE_MS = 30_000;
const GREETING_MS = 30_000;

/** Calls `odw-wasm bridge`. The process starts on the first call, and again after it has died or gone idle. */
export class Bridge {
  readonly #command: string;
  #current: { connection: Connection; greeted: Promise<void> } | undefined;
  #calls = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(command: string) {
    this.#command = command;
  }

  /** It rejects with a {@link BridgeError}, or with the signal's reason if that aborted before the call was sent. */
  async call<Name extends keyof Calls>(
    name: Name,
    params: Calls[Name]["in"],
    during?: During,
  ): Promise<Calls[Name]["out"]> {
    this.#calls++;
    clearTimeout(this.#idle);
    try {
      const { connection, greeted } = this.#connect();
      await greeted;
      return (await connection.request(name, params, during)) as Calls[Name]["out"];
    } catch (error) {
      if (!(error instanceof BridgeError && error.code === "died")) throw error;
      const advice = "A run that it held is interrupted, and can be resumed without repeating finished work.";
      throw new BridgeError("died", `odw-wasm ended unexpectedly (${error.message}). ${advice}`);
    } finally {
      if (--this.#calls === 0) this.#idle = setTimeout(() => void this.close(), IDLE_MS).unref();
    }
  }

  /** Ends the process. Its active runs are left interrupted, and their calls resolve. */
  async close(): Promise<void> {
    const connection = this.#current?.connection;
    this.#current = undefined;
    connection?.close();
    await connection?.ended;
  }

  #connect() {
    if (this.#current) return this.#current;
    let connection: Connection;
    try {
      connection = new Connection(this.#command);
    } catch (error) {
      throw this.#unavailable(error);
    }
    void connection.ended.then(() => this.#forget(connection));
    this.#current = { connection, greeted: this.#greet(connection) };
    return this.#current;
  }

  async #greet(connection: Connection): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    try {
      await new Promise((resolve, reject) => {
        timer = setTimeout(reject, GREETING_MS, new Error("it does not answer"));
        connection.request("initialize", { protocol: PROTOCOL, version: VERSION }).then(resolve, reject);
      });
    } catch (error) {
      this.#forget(connection);
      connection.kill();
      throw this.#unavailable(error);
    } finally {
      clearTimeout(timer);
    }
  }

  #forget(connection: Connection): void {
    if (this.#current?.connection === connection) this.#current = undefined;
  }

  #unavailable(cause: unknown): BridgeError {
    const fix = `Install odw-wasm ${VERSION}, or run \`odw-wasm integrate\` for this host with the version that you have.`;
    return new BridgeError("unavailable", `Cannot use ${this.#command}: ${messageOf(cause)}. ${fix}`);
  }
}
