import 'reflect-metadata';
import { KeyObject, randomBytes, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import { type Tree, treeOf } from './tree.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
// RFC 5280, 4.1.2.5: the end of year 9999 means "does not expire".
const VALIDITY = { notBefore: new Date('1970-01-02T00:00:00Z'), notAfter: new Date('9999-12-31T23:59:59Z') };
const AUTHORITY = 'CN=faultcase mock authority';

/** The files of `repro/tls/`. The authority's key is dropped here, so it can never sign anything else. */
export async function issueCertificates(hosts: string[]): Promise<Tree> {
  const generate = () => webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const [authority, server] = await Promise.all([generate(), generate()]);
  const issue = async (
    subject: string,
    keys: webcrypto.CryptoKeyPair,
    extensions: x509.Extension[],
  ): Promise<string> => {
    const certificate = await x509.X509CertificateGenerator.create({
      ...VALIDITY,
      serialNumber: `01${randomBytes(15).toString('hex')}`,
      subject,
      issuer: AUTHORITY,
      publicKey: keys.publicKey,
      signingKey: authority.privateKey,
      signingAlgorithm: ALGORITHM,
      extensions: [
        ...extensions,
        await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
        await x509.AuthorityKeyIdentifierExtension.create(authority.publicKey),
      ],
    });
    return `${certificate.toString('pem')}\n`;
  };
  const names = [...new Set(['localhost', ...hosts])].map((host) => host.replace(/^\[|\]$/g, ''));
  return treeOf({
    'ca.pem': await issue(AUTHORITY, authority, [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ]),
    'server.pem': await issue('CN=faultcase mock', server, [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
    ]),
    'server-key.pem': KeyObject.from(server.privateKey).export({ type: 'pkcs8', format: 'pem' }),
  });
}
