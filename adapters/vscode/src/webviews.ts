import { messageOf } from "@odw-wasm/shared";
import * as vscode from "vscode";
import type { Call, ToPage } from "./messages.ts";

/** Sends a webview a notice. */
export type Notify<Notice> = (notice: Notice) => void;

/** Opens a tab for a page beside the text that the user may be editing, and never over it. */
export function openPanel(type: string, title: string, focus: boolean): vscode.WebviewPanel {
  const viewColumn = vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
  return vscode.window.createWebviewPanel(
    type,
    title,
    { viewColumn, preserveFocus: !focus },
    { enableFindWidget: true },
  );
}

/** Loads one of the extension's pages in a webview, and lets it call some functions. */
export function servePage<Notice>(
  webview: vscode.Webview,
  files: vscode.Uri,
  page: "dashboard" | "question" | "sidebar",
  api: object,
): Notify<Notice> {
  const post = (message: ToPage<Notice>) => void webview.postMessage(message);
  const file = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(files, name));
  webview.options = { enableScripts: true, localResourceRoots: [files] };
  webview.onDidReceiveMessage(async ({ id, method, args }: Call) => {
    try {
      post({ id, result: await Reflect.get(api, method)(...args) });
    } catch (error) {
      post({ id, error: messageOf(error) });
    }
  });
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}">
    <link rel="stylesheet" href="${file(`${page}.css`)}">
  </head>
  <body><script src="${file(`${page}.js`)}"></script></body>
</html>`;
  return (notice) => post({ notice });
}
