// @ts-check
// Reviews a file, and writes the result as a page. usage: node review.mjs docs/design.md claude,codex

import { exportDialogue, OnrecordError, review, validate } from "onrecord";

const [file, seats] = process.argv.slice(2);
try {
  const { dialogue, summary } = await review([file], {
    with: seats.split(","),
    signal: AbortSignal.timeout(30 * 60_000),
    onEvent: ({ event }) => console.log(event),
  });
  for (const finding of summary.open_findings) {
    console.log(`${finding.severity}: ${finding.title}`);
  }
  await exportDialogue(dialogue, { format: "html", output: `${dialogue}.html` });
  console.log(`valid: ${(await validate(dialogue)).ok}`);
} catch (error) {
  if (!(error instanceof OnrecordError)) throw error;
  console.error(`${error.code}: ${error.message}\n${error.hint ?? ""}`);
  process.exitCode = 1;
}
