// With the official JavaScript SDK: asks, then hands off work and follows it. Prints what it saw.
import { Message, taskStateToJSON } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";

const [url, token] = process.argv.slice(2);
const client = await new ClientFactory().createFromUrl(url);
const options = { serviceParameters: { Authorization: `Bearer ${token}` } };
const saying = (text, metadata) => ({
  message: Message.fromJSON({ messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }], metadata }),
});

const asked = await client.sendMessage(saying("When?"), options);
console.log(asked.artifacts[0].parts[0].content.value);

const work = { "https://dispatch.foo/a2a/ext/work/v1": { skill: "handoff", title: "Cap the retries" } };
for await (const { payload } of client.sendMessageStream(saying("Three at most.", work), options)) {
  const { artifact, status } = payload.value;
  console.log(artifact ? artifact.parts[0].content.value : taskStateToJSON(status.state));
}
