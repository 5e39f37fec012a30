export const meta = { name: "fanout", description: "Rates many items, one agent each" };

const schema = {
  type: "object",
  properties: { score: { type: "integer" }, note: { type: "string" } },
  required: ["score", "note"],
};
const filler = "Some text to be rated. ".repeat(args.promptSize / 23);

const verdicts = await parallel(
  Array.from({ length: args.agents }, (_, item) => () => agent(`Rate item ${item}. ${filler}`, { schema })),
);
return verdicts.reduce((sum, verdict) => sum + verdict.score, 0);
