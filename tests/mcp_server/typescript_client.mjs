// Lists the tools at a URL and calls each one. The client itself checks every result against its output schema.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "toolcast-check", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
const { tools } = await client.listTools();
process.exitCode = tools.length ? 0 : 1;
for (const { name, outputSchema } of tools) {
  try {
    const result = await client.callTool({ name, arguments: {} });
    if (result.isError || !outputSchema) throw new Error(`an error, or no schema: ${JSON.stringify(result)}`);
    console.log(`  pass  ${name}`);
  } catch (error) {
    console.log(`  FAIL  ${name}: ${error.message}`);
    process.exitCode = 1;
  }
}
await client.close();
