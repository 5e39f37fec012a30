import * as vscode from "vscode";
import type { Row } from "./rows.ts";

/** How long after rows have moved a click may still be meant for the one that was in its place. */
const REACTION_MS = 1000;

/** The rows to which the manifest gives buttons. */
const hasButtons = ({ item }: Row) => /^(findings|changes)|\b(pause|resume|stop)\b/.test(item.contextValue ?? "");

/** Follows which row is on which line of the Workflows view. VS Code does not say where the pointer is, so no move can wait for it to leave. */
export class Moves {
  /** By the id of their parent. */
  readonly #children = new Map<string | undefined, Row[]>();
  readonly #isOpen = new Map<string | undefined, boolean>();
  /** The lines as they were before each recent change, each with its row's id if that had buttons. */
  #earlier: { until: number; buttons: (string | undefined)[] }[] = [];

  fetched(parent: Row | undefined, rows: Row[]): void {
    const buttons = this.#lines().map((row) => (hasButtons(row) ? row.item.id : undefined));
    this.#earlier = [...this.#recent(), { until: Date.now(), buttons }];
    this.#children.set(parent?.item.id, [...rows]);
  }

  /** A row keeps the state in which it first came. When it is drawn closed, those inside it lose theirs. */
  drawn({ item: { id, collapsibleState } }: Row): void {
    if (!this.#isOpen.has(id)) this.#isOpen.set(id, collapsibleState === vscode.TreeItemCollapsibleState.Expanded);
    if (!this.#isOpen.get(id)) this.#forgetInside(id);
  }

  toggled({ item }: Row, isOpen: boolean): void {
    this.#isOpen.set(item.id, isOpen);
  }

  /** Says whether a command's argument is a row that has only just taken the place of another row's buttons. */
  mayBeAnother(argument?: Partial<Row>): boolean {
    const id = argument?.item?.id;
    const line = this.#lines().findIndex(({ item }) => item.id === id);
    return this.#recent().some(({ buttons }) => (buttons[line] ?? id) !== id);
  }

  #recent() {
    return this.#earlier.filter(({ until }) => Date.now() - until < REACTION_MS);
  }

  #lines(parent?: Row): Row[] {
    const rows = this.#children.get(parent?.item.id) ?? parent?.children ?? [];
    return rows.flatMap((row) => [row, ...(this.#isOpen.get(row.item.id) ? this.#lines(row) : [])]);
  }

  #forgetInside(id: string | undefined): void {
    for (const { item } of this.#children.get(id) ?? []) {
      this.#isOpen.delete(item.id);
      this.#forgetInside(item.id);
    }
    this.#children.delete(id);
  }
}
