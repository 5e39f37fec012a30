export const meta = {
  name: "demo",
  description: "Three agents each propose a name for something, and a fourth picks one",
  phases: [{ title: "Propose" }, { title: "Pick" }],
};

const subject = args ?? "a command-line tool that runs many agents at once";
const small = { tools: [], maxTokens: 2000 };

phase("Propose");
const proposals = await parallel(
  ["plain", "playful", "classical"].map(
    (style) => () =>
      agent(`Propose one short, ${style} name for ${subject}, and say why in one sentence.`, {
        ...small,
        label: style,
        schema: { name: "string", why: "string" },
      }),
  ),
);

const names = [...new Set(proposals.flatMap((proposal) => proposal?.name ?? []))];
if (names.length === 0) throw new Error("no agent proposed a name");

phase("Pick");
const pick = await agent(`Which of these is the best name for ${subject}? ${JSON.stringify(names)}`, {
  ...small,
  label: "judge",
  schema: { type: "object", properties: { winner: { enum: names } }, required: ["winner"] },
});

return { winner: pick?.winner, proposals };
