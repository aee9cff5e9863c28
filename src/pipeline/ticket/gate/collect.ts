import type { Authoring } from '../../../ecosystem/authoring.ts';
import type { Evidence } from '../evidence.ts';

/** What to tell a customer to run, in one language. */
export interface Collect {
  failure: string;
  packages: string;
  /** A command. */
  runtime: string;
  /** Options that keep `grep -r` to the customer's own code. */
  sources: string;
  /** A statement that prints a request's `payload`. */
  payload: string;
}

const OURS: Record<string, Omit<Collect, 'failure' | 'packages'>> = {
  node: {
    runtime: 'node -v',
    sources: '--include="*.[jt]s" --include="*.[cm][jt]s" --exclude-dir=node_modules',
    payload: 'console.error(JSON.stringify(payload))',
  },
  python: {
    runtime: 'python -V',
    sources: '--include="*.py" --exclude-dir=site-packages',
    payload: 'print(repr(payload))',
  },
};

const PACKAGING: Record<string, string> = {
  node: 'npm pack',
  python: 'python -m pip wheel --no-deps .',
};

/** Undefined where nothing shows the language. */
export function collectFor({ authoring }: Pick<Evidence, 'authoring'>): Collect | undefined {
  const rest = authoring && OURS[authoring.ecosystem.language];
  return authoring && rest && { ...authoring.collect, ...rest };
}

/** For packages that no registry of ours has. */
export function collectArchives(names: string[], { ecosystem }: Authoring): string {
  return `If you may share ${names.join(' and ')}, run \`${PACKAGING[ecosystem.language]}\` in the package's own folder, and send the file that it writes.`;
}
