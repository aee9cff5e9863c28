import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import pLimit from 'p-limit';
import { packageVersion } from '../../../core/paths.ts';
import { callTool, type Tool } from './model.ts';

// All that the client starts: it joins its standard streams to our socket.
const BRIDGE = `const s=require('net').connect(process.argv[1]);process.stdin.pipe(s).pipe(process.stdout);s.on('close',()=>process.exit())`;

export interface ToolServer {
  /** How an MCP client reaches it. */
  launch: { command: string; args: string[] };
  /** Whether a client has connected. */
  isUsed: boolean;
  /** Waits for the call that is under way. */
  close(): Promise<void>;
}

/** Serves tools from this process, on a socket in the private folder `dir`. `onFault` hears what is not the model's fault. */
export async function serveTools(tools: Tool[], dir: string, onFault: (error: unknown) => void): Promise<ToolServer> {
  const path = process.platform === 'win32' ? `\\\\.\\pipe\\faultcase-${randomUUID()}` : join(dir, 's');
  // They share one draft.
  const inTurn = pLimit(1);
  const sockets = new Set<Socket>();
  let isOpen = true;
  const define = (): McpServer => {
    const mcp = new McpServer({ name: 'faultcase', version: packageVersion() });
    for (const { name, description, input } of tools) {
      mcp.registerTool(name, { description, inputSchema: input }, async (given) => {
        const { text, isError } = await inTurn(async () => (isOpen ? callTool(tools, name, given) : undefined))
          .catch(onFault)
          .then((result) => result ?? { text: 'faultcase has stopped.', isError: true });
        return { content: [{ type: 'text', text }], isError };
      });
    }
    return mcp;
  };
  const listener = createServer((socket) => {
    sockets.add(socket.on('error', () => {}));
    serveStdio(define, { transport: new StdioServerTransport(socket, socket) });
  });
  await once(listener.listen(path), 'listening');
  return {
    launch: { command: process.execPath, args: ['-e', BRIDGE, path] },
    get isUsed() {
      return sockets.size > 0;
    },
    async close() {
      isOpen = false;
      listener.close();
      for (const socket of sockets) socket.destroy();
      await inTurn(() => {});
    },
  };
}
