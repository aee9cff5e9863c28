import { posix } from 'node:path';
import { stem } from '../../core/text.ts';
import { CALLBACK, type Call, type Calling, type Parameter, type Written } from '../calling.ts';
import { callables } from './callables.ts';
import { callingCode, clientModule } from './clients.ts';

export const calling: Calling = {
  preload: 'harness/preload/sitecustomize.py',
  probe: 'probe.py',
  callables,
  caller,
  server({ path, text }) {
    const [, name, framework] = /^(\w+) = (Flask|FastAPI)\(/m.exec(text) ?? [];
    if (!name || /\.run\(/.test(text)) return undefined;
    const lines = [
      '# Written by faultcase: the customer sent an app, and not what starts it.',
      'from importlib import import_module',
      '',
      ...(framework === 'FastAPI' ? ['import uvicorn', ''] : []),
      `app = ${loading(path)}.${name}`,
      framework === 'Flask' ? 'app.run(port=3000)' : 'uvicorn.run(app, port=3000)',
    ];
    return { path: posix.basename(path) === 'serve.py' ? 'start.py' : 'serve.py', text: `${lines.join('\n')}\n` };
  },
  clientModule,
  callingCode,
};

function caller({ file, callable: { name, owner, parameters }, args, ownerArgs }: Call): Written {
  const list = (values: unknown[], wanted: Parameter[]): string =>
    values.map((value, i) => `${wanted[i]?.byKeyword ? `${wanted[i].name}=` : ''}${literal(value)}`).join(', ');
  const lines = [
    `# Written by faultcase: the customer sent ${name}, and not the code that calls it.`,
    'import asyncio',
    'import inspect',
    'from importlib import import_module',
    '',
    `sent = ${loading(file.path)}`,
    `result = sent.${owner ? `${owner.name}(${list(ownerArgs, owner.parameters)}).` : ''}${name}(${list(args, parameters)})`,
    'if inspect.iscoroutine(result):',
    '    result = asyncio.run(result)',
    'print("result:", list(result) if inspect.isgenerator(result) else result)',
  ];
  return { path: 'faultcase_caller.py', text: `${lines.join('\n')}\n` };
}

/** By a string, since a file's name need not be one that `import` takes. */
function loading(path: string): string {
  return `import_module(${JSON.stringify(
    stem(path)
      .replace(/\/__init__$/, '')
      .replaceAll('/', '.'),
  )})`;
}

function literal(value: unknown): string {
  if (value === CALLBACK) return 'lambda *args, **kwargs: None';
  if (value === null || typeof value === 'boolean') return value === null ? 'None' : value ? 'True' : 'False';
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value !== 'object') return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, item]) => `${literal(key)}: ${literal(item)}`)
    .join(', ')}}`;
}
