import type { RunReport } from '../../bundle/run-report.ts';
import type { Sufficient } from '../ticket/gate/gate.ts';
import { packagesIn } from '../ticket/gate/reconstruct.ts';
import type { Connected } from './baseline/probe.ts';

/** Clients with a network stack of their own, whose connections no run can see. */
const NATIVE =
  /^(psycopg2?(-binary)?|grpcio|mysqlclient|pyodbc|oracledb|confluent-kafka|pyzmq|pymssql|pg-native|node-rdkafka)$/;

// Code that fails between connecting and asking has not spoken another protocol.
const HTTP_PORTS = [80, 443, 3000, 5000, 8000, 8080, 8443];

/** What the code does that is not HTTP, to complete "the code ...". */
export function otherProtocol(connected: Connected[], report: RunReport | undefined): string | undefined {
  const requests = report?.requests ?? [];
  const asked = new Set(requests.map(({ url }) => Number(new URL(url).port) || (url.startsWith('https') ? 443 : 80)));
  const silent = connected.find(({ port }) => !asked.has(port) && !HTTP_PORTS.includes(port));
  return silent && `connects to port ${silent.port}, and what it says there is not HTTP`;
}

/** The same, for a failure that came out of a client which the mock cannot reach. */
export function nativeClient(evidence: Sufficient): string | undefined {
  const named = [...packagesIn(evidence), evidence.authoring.packageOf(evidence.failure.type)].find((name) =>
    NATIVE.test(name),
  );
  return named && `talks to its server through ${named}`;
}

export function upgrades(report: RunReport | undefined): string | undefined {
  const protocol = report?.requests.map(({ headers }) => headers?.upgrade).find(Boolean);
  return protocol && `asks to go on in ${protocol}`;
}
