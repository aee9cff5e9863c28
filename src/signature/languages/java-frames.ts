import type { FrameOwner, TraceFrame } from '../trace.ts';

// A class loader and a module may come before the class, and logback puts the jar after the place.
const FRAME =
  /^\s*at (?:[\w.@-]{0,100}\/){0,2}([\w$.]{1,400})(?:\/(?:0x)?[\da-f]+)?\.([^.()]{0,200}[^.()\s])\(([\w$<> .-]{1,200})(?::(-?\d+))?\)(?: ?~?\[.*\])?$/;
const RUNTIME = /^(?:javax?|jakarta|jdk|sun|com\/sun|kotlinx?|scala|groovy|android)\/|\$Proxy\d|CGLIB\$\$|\$\$Lambda/;
// A frame does not say which jar it is from, so libraries are told by their makers' names.
const LIBRARY =
  /^(?:org\/(?:apache|springframework|hibernate|junit|opentest4j|assertj|mockito|testng|gradle|eclipse|postgresql|jboss|glassfish|codehaus|h2|json|slf4j)|com\/(?:google|fasterxml|amazonaws|azure|mysql|mongodb|zaxxer|squareup|stripe|intellij)|io\/(?:netty|grpc|micronaut|quarkus|vertx|undertow|reactivex)|software\/amazon|ch\/qos|okhttp3|okio|retrofit2|reactor|feign|redis|junit)(?=\/)/;

export function parseFrame(line: string): TraceFrame | undefined {
  const [, type, method = '', file = '', number] = FRAME.exec(line) ?? [];
  // C# lays its frames out alike, with parameters in the brackets.
  if (!type || !/\.\w+$|^(?:Native Method|Unknown Source|SourceFile|<generated>)$/.test(file)) return undefined;
  const classes = type.replaceAll('.', '/');
  // Inner classes and lambdas are numbered by the compiler, in the order in which they appear.
  const scope = RUNTIME.test(classes) ? classes : classes.replace(/(?<=[^/])\$.*/, '');
  const name = /^lambda\$(.+)\$(?:\d+)$/.exec(method)?.[1] ?? method;
  return { path: file, name, line: Number(number ?? 0), scope };
}

export function ownerOf({ scope = '' }: TraceFrame): FrameOwner {
  if (RUNTIME.test(scope)) return { kind: 'runtime' };
  const name = LIBRARY.exec(scope)?.[0];
  return name ? { kind: 'library', name, module: scope } : { kind: 'app' };
}
