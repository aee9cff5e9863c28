import { randomUUID } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { verify } from '../support/cli.js';
import { startProxy } from '../support/engine-proxy.js';
import { startRegistry } from '../support/registry.js';
import { ONE_RUN, shellBundle } from '../support/tiny-bundles.js';
import { FOREIGN, NATIVE } from './images.js';
import { BESIDE, onOtherEngine } from './support.js';

onOtherEngine('containerd-store', (endpoint) => {
  it('runs both platforms where an index that lacks its own has no platform, as on Docker 29', async () => {
    const registry = await startRegistry(BESIDE);
    onTestFinished(registry.close);
    const { pinned, digest } = await registry.publish(randomUUID(), [NATIVE, FOREIGN]);
    await execa('docker', ['pull', '--platform', `linux/${FOREIGN}`, pinned]);
    const proxy = await startProxy((call) => {
      if (call.kind !== 'inspect image' || !call.url.includes(digest)) return call.forward();
      call.forward(async (reply) => {
        const blanked = { ...(await json(reply)), Os: '', Architecture: '' };
        call.response.writeHead(reply.statusCode).end(JSON.stringify(blanked));
      });
    }, endpoint);
    onTestFinished(proxy.close);
    const bundle = await shellBundle({ base: pinned });
    const platformWith = async (...flags) =>
      (await verify([bundle, ...ONE_RUN, ...flags], { env: proxy.env })).json.platform;
    expect(await platformWith()).toBe(`linux/${NATIVE}`);
    expect(await platformWith('--platform', `linux/${FOREIGN}`)).toBe(`linux/${FOREIGN}`);
  });
});
