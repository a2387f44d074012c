// Make calls with the TypeScript SDK's client, and print the tools and the results as JSON.
// The argument is JSON: {command, calls: [[name, arguments]]}. Every question is accepted.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main({ command: [command, ...args], calls }) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: {} }));
  await client.connect(new StdioClientTransport({ command, args }));
  const { tools } = await client.listTools();
  const results = [];
  for (const [name, parameters] of calls) {
    results.push(await client.callTool({ name, arguments: parameters }));
  }
  await client.close();
  console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
}

main(JSON.parse(process.argv[2]));
