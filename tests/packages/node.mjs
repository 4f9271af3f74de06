// The npm package, as a program uses it. test_node.py runs each scenario in a new project.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import * as onrecord from "onrecord";

const require = createRequire(import.meta.url);
const { STAGE } = process.env;

const script = (seats) => writeFileSync(join(STAGE, "script.json"), JSON.stringify(seats));
const launches = () => readdirSync(STAGE).filter((name) => name.endsWith(".launch")).length;
const review = (options) => onrecord.review(["docs/design.md"], { with: ["claude"], rounds: 1, ...options });

async function until(condition) {
  while (!condition()) await sleep(10);
}

async function assertUsable() {
  script({});
  assert.equal((await review({ name: "afterwards", fresh: true })).status, "READY_FOR_OWNER");
}

const runProcess = ({ argv: [program, ...words], cwd, env, input, signal }) =>
  new Promise((resolve) => {
    const child = execFile(program, words, { cwd, env, signal }, (_, stdout, stderr) =>
      resolve({ status: child.exitCode ?? -15, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });

const scenarios = {
  async esmAndCommonJsAreOneModule() {
    const [imported, required] = [{ ...onrecord }, require("onrecord")];
    assert.ok(required.validate && required.madp.status);
    for (const name of Object.keys(required)) assert.equal(imported[name], required[name], name);
    assert.equal(onrecord.version, require("onrecord/package.json").version);
    assert.equal(require("onrecord/schemas/event.json").title, "Event");
  },

  async everyVectorGivesItsOutput() {
    const folder = dirname(require.resolve("onrecord/vectors/app.new.json"));
    for (const name of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
      const text = readFileSync(join(folder, name), "utf8");
      const { answer, refusal } = JSON.parse(text);
      if (refusal) await assert.rejects(onrecord.replay(text), refusal, name);
      else assert.equal(await onrecord.replay(text), answer, name);
    }
  },

  async optionsAreCamelCaseAtEveryDepth() {
    const options = { dryRun: true, limits: { maxTokens: 5 }, seats: { claude: { dropEnv: ["X"] } }, name: undefined };
    assert.deepEqual((await review(options)).plan.limits, { max_tokens: 5, max_cost_usd: 50 });
    await assert.rejects(review({ dryrun: true }), { code: "bad-request", kind: "usage", message: /`dryrun`/ });
    await assert.rejects(onrecord.validate("design", "strictly"), TypeError);
    assert.equal(launches(), 0);
  },

  async aRefusalIsAnErrorWithItsCodeAndHint() {
    script({ claude: [{ served: "other-1" }] });
    const error = await review({ with: ["claude:model-a"] }).catch((error) => error);
    assert.ok(error instanceof onrecord.OnrecordError && error instanceof Error);
    assert.deepEqual([error.code, error.expected, error.observed], ["model-mismatch", "model-a", "other-1"]);
    assert.match(error.hint, /onrecord run design --launch --all/);
  },

  async eventsComeInOrderBeforeTheAnswer() {
    const events = [];
    await review({ onEvent: ({ event }) => events.push(event) });
    assert.deepEqual(events, ["planned", "created", "turn-started", "turn-accepted", "committed"]);
  },

  async sixteenTurnsRunAtOnceWhileATimerFires() {
    // No worker answers until the timer has seen all sixteen running.
    script({ claude: [{ until: "go" }] });
    const timer = setInterval(() => launches() === 16 && writeFileSync(join(STAGE, "go"), ""), 5);
    const reviews = await Promise.all(Array.from({ length: 16 }, (_, number) => review({ name: `d${number}` })));
    clearInterval(timer);
    for (const { dialogue } of reviews) assert.equal((await onrecord.validate(dialogue)).status, "READY_FOR_OWNER");
    assert.equal((await onrecord.listDialogues()).dialogues.length, 16);
  },

  async abortingStopsWorkersAndKeepsFinishedTurns() {
    script({ "claude-2": [{ sleep: 60 }, {}] });
    const [controller, reason] = [new AbortController(), new Error("enough")];
    const onEvent = ({ event }) =>
      event === "turn-accepted" && until(() => launches() === 2).then(() => controller.abort(reason));
    const options = { with: ["claude:a-1", "claude:b-1"], signal: controller.signal, onEvent };
    await assert.rejects(review(options), { name: "AbortError", code: "cancelled", cause: reason });
    await assert.rejects(onrecord.listDialogues({ signal: controller.signal }), { name: "AbortError" });
    assert.deepEqual((await onrecord.run("design", { launch: true })).committed, ["R01", "R02"]);
    assert.equal(launches(), 3);
  },

  async aListenerThatThrowsStopsTheCall() {
    script({ claude: [{ sleep: 600 }] });
    const error = new Error("mine");
    const throwing = () => {
      throw error;
    };
    for (const onEvent of [throwing, async () => throwing()]) {
      await assert.rejects(review({ onEvent }), (caught) => caught === error);
    }
    await assertUsable();
  },

  async aTrapIsAnOrdinaryError() {
    const vector = readFileSync(new URL("trap.json", import.meta.url), "utf8");
    await assert.rejects(onrecord.replay(vector), { code: "internal", message: /the core failed/ });
    await assertUsable();
  },

  async theCallersOwnProcessesAreOnTheRecord() {
    const { turns, summary } = await review({ runProcess, with: ["claude:a-1", "claude:b-1"] });
    assert.deepEqual(
      turns.map((turn) => turn.delegated),
      [true, true],
    );
    assert.ok(summary.shortfalls.some(({ kind }) => kind === "delegated"));
    assert.equal((await review({})).turns[0].delegated, false);
  },

  async aProcessCallbackThatFailsIsARuntimeFailure() {
    const cause = new Error("no sandbox");
    await assert.rejects(review({ runProcess: () => Promise.reject(cause) }), {
      kind: "runtime",
      message: /no sandbox/,
      cause,
    });
    await assert.rejects(review({ runProcess: () => {} }), { kind: "runtime", message: /integer status/ });
    await assertUsable();
  },

  async aProcessCallbackIsToldOfItsDeadline() {
    script({ claude: [{ sleep: 600 }] });
    await assert.rejects(review({ runProcess, timeoutSeconds: 1 }), { code: "runtime-timeout" });
  },

  async aCallbackMayCallBackIn() {
    const seen = [];
    const watching = async (process) => {
      seen.push((await onrecord.status("design")).activity);
      return runProcess(process);
    };
    await review({ runProcess: watching });
    assert.equal(seen.at(-1), "running");
  },

  async hooksCarryMailToASessionAndApplyAGate() {
    const { mail } = onrecord;
    const [pushed, applied, events] = [[], [], []];
    const hooks = {
      push: async ({ text }) => pushed.push(text),
      onAnswered({ question, answer }) {
        if (applied.push([question.data.requestId, answer.choice]) === 1) throw new Error("not now");
      },
      implicitMembers: () => ["task:docs"],
    };
    await mail.send(["channel:crew"], "Held for you.", { hooks, urgent: true });
    await mail.startSession("s1", { item: "docs", hooks });
    assert.match(pushed[0], /^\[message from human:owner .*\n│ Held for you\.$/);

    const data = { type: "tool-approval", requestId: "q1", replyTo: null };
    const options = { principal: "system", kind: "question", blocking: true, choices: ["approve", "deny"], data };
    const { message } = await mail.send(["human:owner"], "Run it?", options);
    assert.deepEqual(message.data, data);
    // As the CLI would, in a process with no hooks.
    await mail.reply(message.id, "", { choice: "approve" });
    await mail.send(["task:docs"], "Sent from elsewhere.");
    const first = await mail.recover({ hooks, onEvent: (event) => events.push(event) });
    assert.deepEqual([first.retried, first.unapplied, pushed.length], [1, [message.id], 2]);
    assert.deepEqual(events, [{ event: "hook-failed", hook: "on_answered", message: "not now" }]);
    for (const replayed of [1, 0]) assert.equal((await mail.recover({ hooks })).replayed, replayed);
    assert.deepEqual(applied, Array(2).fill(["q1", "approve"]));
    await assert.rejects(mail.channels({ hooks: { pusj() {} } }), { code: "bad-request", message: /pusj/ });
  },

  async hooksThatSetEachOtherOffComeToAnEnd() {
    const hooks = { published: () => onrecord.mail.send(["human:bo"], "Again.", { hooks }) };
    await hooks.published();
    assert.equal((await onrecord.mail.inbox({ principal: "human:bo" })).entries.length, 9);
  },

  async hooksMayBeMethods() {
    class Host {
      members = ["human:bo"];
      implicitMembers() {
        return this.members;
      }
    }
    const { deliveries } = await onrecord.mail.send(["channel:crew"], "Hello.", { hooks: new Host() });
    assert.equal(deliveries[0].recipient, "human:bo");
  },

  async theGuardJudgesMessagesAndKeepsTheirKeys() {
    const { guard } = onrecord;
    const text = "P { roles A, B parameters out replyTo key, out dryRun\n A -> B: m[out replyTo, out dryRun] }";
    assert.equal((await guard.check(undefined, { text })).ok, true);
    const move = { role: "A", message: "m", payload: { replyTo: 1, dryRun: false } };
    const { judgements } = await guard.submit([move, move], { text, store: ":memory:" });
    assert.deepEqual([judgements[0].complete, judgements[1].outcome], [true, "repeat"]);
    assert.deepEqual((await guard.log({ store: ":memory:" })).entries[0].payload, move.payload);
  },

  async aChannelApprovesAPlan() {
    const { mesh } = onrecord;
    script({ reviewer: [{ text: "approved_to_mutate: true\n## Plan Review Reply\nFine." }] });
    await mesh.configure([{ name: "reviewer", runner: "claude-code", can_mutate: false }], { workspace: "." });
    const { results } = await mesh.reviewThisPlan("Cap it.", { mamsChannel: "reviewer", timeoutS: 60 });
    assert.equal((await mesh.status()).approvals[0].approval_id, results[0].approval_id);
    await assert.rejects(mesh.executeThisPlan("Cap it.", { mamsChannel: "reviewer" }), { code: "over-ceiling" });
  },

  async aProgramServesTheApiItself() {
    const { secret } = await onrecord.mail.createToken("agent:far");
    const { body } = await onrecord.server.handle("GET", "/api/me", { headers: [`Authorization: Bearer ${secret}`] });
    assert.equal(JSON.parse(body).address, "agent:far");
  },

  async optionsInsideListsAreInCamelCaseToo() {
    const checks = [{ command: "make", exitCode: 0, durationMs: 41 }];
    const { results } = await onrecord.mail.setItem("docs", { results: { checks } });
    assert.deepEqual(results, { checks: [{ command: "make", exit_code: 0, duration_ms: 41 }] });
  },

  async theRegistriesAreExported() {
    assert.equal(onrecord.registries["gate-types"].length, 8);
  },

  async callsLeaveNoDescriptorOpen() {
    const open = () => readdirSync("/dev/fd").length;
    const before = open();
    for (let count = 0; count < 200; count++) await onrecord.newDefinition({ signal: new AbortController().signal });
    assert.ok(open() < before + 10);
  },

  async aProtocolMayBeAnObjectOrStatesAndAFunction() {
    const states = ["OFFER", "COUNTER_OFFER", "ACCEPT", "REJECT"];
    const validateTransition = (from, to) => from === "OFFER" && ["ACCEPT", "COUNTER_OFFER"].includes(to);
    const form = { roles: ["Seller", "Buyer"], states, validateTransition, final: ["ACCEPT", "REJECT"] };
    for (const given of [form, onrecord.guard.machine(form)]) {
      const [{ flaws }] = (await onrecord.guard.check(given)).protocols;
      assert.deepEqual(flaws.map(({ kind }) => kind).sort(), ["dead-end", "unreachable"]);
    }
    await assert.rejects(onrecord.guard.check({ states, validateTransition }), /name who takes part/);
    for (const wrong of [async () => false, () => ({ valid: false })]) {
      assert.throws(() => onrecord.guard.machine({ ...form, validateTransition: wrong }), /true or false/);
    }
  },

  async aWorkerThreadMayEndInTheMiddleOfACall() {
    script({ claude: [{ until: "go" }] });
    const call = 'review(["docs/design.md"], { with: ["claude"], rounds: 1, onEvent() {} })';
    const worker = new Worker(`require(${JSON.stringify(require.resolve("onrecord"))}).${call}`, { eval: true });
    await until(() => launches() === 1);
    await worker.terminate();
    writeFileSync(join(STAGE, "go"), "");
    while ((await onrecord.status("design")).activity === "running") await sleep(10);
    await assertUsable();
  },
};

await scenarios[process.argv[2]]();
console.log("passed");
