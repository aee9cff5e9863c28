import { X509Certificate } from 'node:crypto';
import { issueCertificates } from '../../bundle/certificates.ts';
import { fixtureSchema, hostsOf } from '../../bundle/fixture.ts';
import { readVersioned } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import { mergeTrees, readBytes, type Tree, underFolder } from '../../bundle/tree.ts';

/** Issues new certificates where the user has added a host to the fixture. */
export async function coverNewHosts(bundle: Tree): Promise<Tree> {
  const hosts = hostsOf(await readVersioned(bundle, PATHS.fixture, fixtureSchema));
  const covered = await namesIn(bundle);
  if (covered && hosts.every((host) => covered.includes(host))) return bundle;
  return mergeTrees(bundle, underFolder(PATHS.tls, await issueCertificates([...(covered ?? []), ...hosts])));
}

async function namesIn(bundle: Tree): Promise<string[] | undefined> {
  try {
    const { subjectAltName = '' } = new X509Certificate(await readBytes(bundle, `${PATHS.tls}server.pem`));
    return subjectAltName.split(', ').map((name) => name.replace(/^[^:]+:/, ''));
  } catch {
    return undefined;
  }
}
