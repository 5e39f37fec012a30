// The page of a question that belongs to no run.

import { approvalForm, fill, h } from "@odw-wasm/shared/view";
import type { QuestionApi } from "../messages.ts";
import { connect } from "./extension.ts";
import "./page.css";

const remote = connect<QuestionApi, never>(() => {});

void remote("question")().then((question) => {
  document.body.classList.add("odw");
  fill(document.body, [h("div.alone", approvalForm(question, remote("answer")))]);
});
