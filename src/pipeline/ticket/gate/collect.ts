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

const inProject = (command: string, other?: string): string =>
  `In the project folder, run \`${command} > sdk_version.txt\`${other ? `, or \`${other} > sdk_version.txt\`` : ''}.`;
const failing = (command: string, logging: string): string =>
  `Run \`${command} > error.log 2>&1\`. Where the code catches the error, log it with \`${logging}\`.`;

const FOREIGN: Record<string, Collect> = {
  Java: {
    failure: failing('java -jar your-app.jar', 'e.printStackTrace()'),
    packages: inProject('mvn dependency:tree', './gradlew dependencies'),
    runtime: 'java -version',
    sources: '--include="*.java" --include="*.kt" --include="*.properties" --include="application*.y*ml"',
    payload: 'System.err.println(payload)',
  },
  Go: {
    failure: failing('GOTRACEBACK=all go run .', 'log.Printf("%+v\\n%s", err, debug.Stack())'),
    packages: inProject('go list -m all'),
    runtime: 'go version',
    sources: '--include="*.go" --exclude-dir=vendor',
    payload: 'log.Printf("%+v", payload)',
  },
  Ruby: {
    failure: failing('bundle exec ruby your_script.rb', 'warn e.full_message'),
    packages: inProject('bundle list'),
    runtime: 'ruby -v',
    sources: '--include="*.rb" --exclude-dir=vendor',
    payload: 'warn payload.inspect',
  },
  PHP: {
    failure: failing('php -d display_errors=stderr your_script.php', 'error_log((string) $e)'),
    packages: inProject('composer show'),
    runtime: 'php -v',
    sources: '--include="*.php" --exclude-dir=vendor',
    payload: 'error_log(json_encode($payload))',
  },
  Rust: {
    failure: failing('RUST_BACKTRACE=1 cargo run', 'eprintln!("{error:?}")'),
    packages: inProject('cargo tree'),
    runtime: 'rustc -V',
    sources: '--include="*.rs" --exclude-dir=target',
    payload: 'eprintln!("{payload:?}")',
  },
  'C#': {
    failure: failing('dotnet run', 'Console.Error.WriteLine(e)'),
    packages: inProject('dotnet list package --include-transitive'),
    runtime: 'dotnet --info',
    sources: '--include="*.cs" --include="appsettings*.json"',
    payload: 'Console.Error.WriteLine(JsonSerializer.Serialize(payload))',
  },
};

/** Undefined where nothing shows the language. */
export function collectFor({ foreign, authoring }: Pick<Evidence, 'foreign' | 'authoring'>): Collect | undefined {
  if (foreign) return FOREIGN[foreign.language];
  const rest = authoring && OURS[authoring.ecosystem.language];
  return authoring && rest && { ...authoring.collect, ...rest };
}

/** For packages that no registry of ours has. */
export function collectArchives(names: string[], { ecosystem }: Authoring): string {
  return `If you may share ${names.join(' and ')}, run \`${PACKAGING[ecosystem.language]}\` in the package's own folder, and send the file that it writes.`;
}
