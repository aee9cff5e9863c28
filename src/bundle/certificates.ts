import 'reflect-metadata';
import { KeyObject, randomBytes, webcrypto, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import type { CertificateFault } from './fixture.ts';
import { readBytes, type Tree, treeOf } from './tree.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
// RFC 5280, 4.1.2.5: the end of year 9999 means "does not expire".
const VALIDITY = { notBefore: new Date('1970-01-02T00:00:00Z'), notAfter: new Date('9999-12-31T23:59:59Z') };
const EXPIRED = new Date('2001-01-01T00:00:00Z');

interface Party {
  name: string;
  keys: webcrypto.CryptoKeyPair;
}

/**
 * The files of `repro/tls/`, with `FAULT.pem` for each of `faults`, all for the one server key.
 * The authority's key is dropped here, so it can never sign anything else.
 */
export async function issueCertificates(hosts: string[], faults: readonly CertificateFault[] = []): Promise<Tree> {
  const [authority, server] = await Promise.all([party('faultcase mock authority'), party('faultcase mock')]);
  const forHosts = serverExtensions(['localhost', ...hosts]);
  const faulty: Record<CertificateFault, () => Promise<string>> = {
    expired_certificate: () => issue(server, authority, forHosts, EXPIRED),
    mismatched_certificate: () => issue(server, authority, serverExtensions(['another-host.invalid'])),
    incomplete_chain: async () => issue(server, await party('faultcase mock intermediate'), forHosts),
    self_signed_certificate: () => issue(server, server, forHosts),
  };
  const files: Record<string, string | Buffer> = {
    'ca.pem': await issue(authority, authority, [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ]),
    'server.pem': await issue(server, authority, forHosts),
    'server-key.pem': KeyObject.from(server.keys.privateKey).export({ type: 'pkcs8', format: 'pem' }),
  };
  for (const fault of faults) files[`${fault}.pem`] = await faulty[fault]();
  return treeOf(files);
}

async function party(name: string): Promise<Party> {
  return { name: `CN=${name}`, keys: await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']) };
}

function serverExtensions(hosts: string[]): x509.Extension[] {
  const names = [...new Set(hosts)].map((host) => host.replace(/^\[|\]$/g, ''));
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
  ];
}

async function issue(
  subject: Party,
  issuer: Party,
  extensions: x509.Extension[],
  notAfter = VALIDITY.notAfter,
): Promise<string> {
  const certificate = await x509.X509CertificateGenerator.create({
    ...VALIDITY,
    notAfter,
    serialNumber: `01${randomBytes(15).toString('hex')}`,
    subject: subject.name,
    issuer: issuer.name,
    publicKey: subject.keys.publicKey,
    signingKey: issuer.keys.privateKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(subject.keys.publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.keys.publicKey),
    ],
  });
  return `${certificate.toString('pem')}\n`;
}

/** The hosts that the certificate in this folder is for. Undefined where there is none to read. */
export async function certifiedHosts(tree: Tree, folder: string): Promise<string[] | undefined> {
  try {
    const { subjectAltName = '' } = new X509Certificate(await readBytes(tree, `${folder}server.pem`));
    return subjectAltName.split(', ').map((name) => name.replace(/^[^:]+:/, ''));
  } catch {
    return undefined;
  }
}
