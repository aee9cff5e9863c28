import { certifiedHosts, issueCertificates } from '../../bundle/certificates.ts';
import { certificateFaultsOf, fixtureSchema, hostsOf } from '../../bundle/fixture.ts';
import { readVersioned } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import { mergeTrees, type Tree, underFolder } from '../../bundle/tree.ts';

/** Issues new certificates where the user has added a host or a certificate fault to the fixture. */
export async function coverNewHosts(bundle: Tree): Promise<Tree> {
  const fixture = await readVersioned(bundle, PATHS.fixture, fixtureSchema);
  const [hosts, faults] = [hostsOf(fixture), certificateFaultsOf(fixture)];
  const covered = await certifiedHosts(bundle, PATHS.tls);
  const hasFaults = faults.every((fault) => bundle.has(`${PATHS.tls}${fault}.pem`));
  if (covered && hasFaults && hosts.every((host) => covered.includes(host))) return bundle;
  return mergeTrees(bundle, underFolder(PATHS.tls, await issueCertificates([...(covered ?? []), ...hosts], faults)));
}
