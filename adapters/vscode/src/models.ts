import type { HostModel, Run } from "@odw-wasm/shared";
import * as vscode from "vscode";
import { labelOf, pick } from "./dialogs.ts";
import * as settings from "./settings.ts";

const HOST = "VS Code";
const LAST_USED = "model";

const slug = (model: vscode.LanguageModelChat) => `${model.vendor}/${model.id}`;

const idOf = (model: vscode.LanguageModelChat) => `${slug(model)}/${model.version}`;

const namesOf = (model: vscode.LanguageModelChat) => [model.id, model.family, model.name];

/** Says whether a chat model is a run's own. */
export const isOwn = (model: vscode.LanguageModelChat, own: Run["model"]) =>
  own?.host === HOST && own.id === idOf(model);

/** Describes a chat model to the engine. */
export async function lend(model: vscode.LanguageModelChat): Promise<HostModel> {
  return {
    name: model.name,
    host: HOST,
    id: idOf(model),
    names: (await vscode.lm.selectChatModels()).flatMap(namesOf),
    kind: "completions",
    always: true,
    maxInputTokens: model.maxInputTokens,
    concurrency: settings.concurrency(),
  };
}

/** Finds the chat model that a script or a user has named. */
export async function findModel(name: string): Promise<vscode.LanguageModelChat | undefined> {
  const all = await vscode.lm.selectChatModels();
  return all.find((model) => slug(model) === name) ?? all.find((model) => namesOf(model).includes(name));
}

export async function modelNamed(name: string): Promise<vscode.LanguageModelChat> {
  const found = await findModel(name);
  if (found) return found;
  const slugs = (await vscode.lm.selectChatModels()).map(slug);
  throw vscode.LanguageModelError.NotFound(`there is no chat model ${name}; there are ${slugs.join(", ")}`);
}

/** Chooses the chat model for a command or a tool, since VS Code tells only a chat participant which one is picked. */
export class Models {
  readonly #state: vscode.Memento;

  constructor(state: vscode.Memento) {
    this.#state = state;
  }

  remember(model: vscode.LanguageModelChat): void {
    void this.#state.update(LAST_USED, slug(model));
  }

  /**
   * Returns the model to lend to a run: its own, or else the chat's, the last used, the only one or the user's pick.
   * The engine takes none of those in place of a run's own model without asking.
   */
  async choose(own: Run["model"], inChat?: vscode.LanguageModelChat): Promise<vscode.LanguageModelChat | undefined> {
    const all = await vscode.lm.selectChatModels();
    const same = all.find((model) => isOwn(model, own));
    if (same || !settings.useChatModel()) return same;
    const usual = inChat ?? all.find((model) => slug(model) === this.#state.get(LAST_USED));
    if (usual || all.length < 2) return usual ?? all[0];
    // A run on a provider's model is not worth a question.
    return own && !own.host ? undefined : this.pick();
  }

  async pick(): Promise<vscode.LanguageModelChat> {
    const all = await vscode.lm.selectChatModels();
    if (all.length === 0) throw new Error("This editor has no chat model, so odw-wasm's own config chooses one.");
    const items = all.map((model) => ({ label: labelOf(model.name, slug(model)), model }));
    const { model } = await pick(items, "The model for workflows");
    this.remember(model);
    return model;
  }
}
