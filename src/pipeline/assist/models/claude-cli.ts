import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { infrastructureError } from '../../../core/errors.ts';
import { findProgram } from '../../../core/programs.ts';
import { withScratch } from '../../../core/scratch.ts';
import { excerpt, lastLines } from '../../../core/text.ts';
import { ClaudeOutput } from './claude-output.ts';
import {
  declare,
  type Meter,
  MOST_TURNS,
  type Model,
  type ModelSetup,
  ModelUnusable,
  type Task,
  totalOf,
} from './model.ts';
import { serveTools } from './tool-server.ts';

const PREFIX = 'mcp__faultcase__';
// Beside the empty folder that it runs in.
const [RULES, SERVERS] = ['rules.md', 'servers.json'];
/** So that it adds nothing of the user's to the task, and shows our tools at once. */
const VARIABLES = {
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  // Or an `@/path` in a ticket would attach that file.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
  ENABLE_TOOL_SEARCH: 'false',
};

/** Claude Code, with the user's own login. It is started anew for each attempt. */
export class ClaudeCli implements Model {
  #model: string | undefined;
  #meter: Meter;

  constructor({ model, meter }: ModelSetup) {
    this.#model = model;
    this.#meter = meter;
  }

  describe(task: Task): object {
    const command = ['claude', ...this.#arguments(task)];
    return { command, system: task.rules, tools: task.tools.map(declare), stdin: promptOf(task) };
  }

  async work(task: Task, signal: AbortSignal): Promise<void> {
    if (this.#meter.left() <= 0) throw this.#meter.exhausted();
    const stop = new AbortController();
    const output = new ClaudeOutput();
    await withScratch(async (dir) => {
      const server = await serveTools(task.tools, dir, (fault) => stop.abort(fault));
      try {
        await mkdir(join(dir, 'empty'));
        await writeFile(join(dir, RULES), task.rules);
        await writeFile(join(dir, SERVERS), JSON.stringify({ mcpServers: { faultcase: server.launch } }));
        const child = execa('claude', this.#arguments(task), {
          cwd: join(dir, 'empty'),
          env: VARIABLES,
          input: promptOf(task),
          buffer: { stdout: false },
          reject: false,
          cancelSignal: AbortSignal.any([signal, stop.signal]),
        });
        try {
          for await (const line of child) this.#watch(output, line, stop);
        } catch {
          // How it ended is read below.
        }
        const { code, exitCode, stderr } = await child;
        for (const each of [signal, stop.signal]) each.throwIfAborted();
        // On Windows, cmd.exe is started in the place of a program that is not there.
        if (code === 'ENOENT' || !findProgram('claude'))
          throw new ModelUnusable(
            '--adapter claude-cli needs `claude`, which is not on the PATH.',
            'Install Claude Code.',
          );
        requireFinished(output, exitCode, stderr);
        if (!server.isUsed)
          throw infrastructureError(
            "`claude` never connected to faultcase's tools.",
            'Check that it may use MCP servers.',
          );
      } finally {
        await server.close();
        await this.#meter.charge(output.usage, output.start?.model ?? this.#model);
      }
    });
  }

  #watch(output: ClaudeOutput, line: string, stop: AbortController): void {
    output.take(line);
    const other = output.start?.tools?.find((name) => !name.startsWith(PREFIX));
    if (other) stop.abort(infrastructureError(`\`claude\` was stopped, since it offers the model ${other} too.`));
    // What is finished has been paid for, and is judged.
    if (!output.end && totalOf(output.usage) > this.#meter.left()) stop.abort(this.#meter.exhausted());
  }

  #arguments({ tools }: Task): string[] {
    return [
      ['-p', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'],
      ['--tools', '', '--strict-mcp-config', '--mcp-config', join('..', SERVERS)],
      ['--allowedTools', tools.map(({ name }) => PREFIX + name).join(','), '--permission-mode', 'dontAsk'],
      // The user's settings may hold their login.
      [
        '--setting-sources',
        'user',
        '--settings',
        JSON.stringify({ disableAllHooks: true }),
        '--disable-slash-commands',
      ],
      ['--system-prompt-file', join('..', RULES), '--max-turns', String(MOST_TURNS)],
      this.#model ? ['--model', this.#model] : [],
    ].flat();
  }
}

function promptOf({ brief, news }: Task): string {
  return `${brief}\n${news}`;
}

/** A failure inside the run, such as no login, is on stdout, and may even be called a success. */
function requireFinished({ end }: ClaudeOutput, exit: number | undefined, stderr: string): void {
  if (end?.subtype === 'error_max_turns' || (end?.subtype === 'success' && !end.is_error && exit === 0)) return;
  if (!end) {
    const said = excerpt(lastLines(stderr, 1), 300) || 'it printed no result';
    throw infrastructureError(`\`claude\` ${exit === undefined ? 'was killed' : `exited ${exit}`}: ${said}`);
  }
  const said = excerpt(end.result || end.errors?.join('; ') || `${end.subtype}, exit ${exit}`, 300);
  const isLogin = [401, 403].includes(end.api_error_status ?? 0) || /\/login|not logged in/i.test(said);
  const message = `\`claude\` failed: ${said}`;
  throw isLogin
    ? new ModelUnusable(message, 'Run `claude` and log in, or set ANTHROPIC_API_KEY.')
    : infrastructureError(message);
}
