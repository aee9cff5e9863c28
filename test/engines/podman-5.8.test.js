import { expect, it, onTestFinished } from 'vitest';
import { verify } from '../support/cli.js';
import { at, startProxy } from '../support/engine-proxy.js';
import { ONE_RUN, shellBundle } from '../support/tiny-bundles.js';
import { onOtherEngine } from './support.js';

onOtherEngine('podman-5.8', (endpoint) => {
  it.each([
    ['1', ['name=rootless'], false],
    ['2', ['name=rootless'], true],
    ['1', [], true],
  ])(
    "said to be on cgroup v%s with %j, a build's memory is limited: %s",
    async (CgroupVersion, SecurityOptions, is) => {
      const described = at('info', (call) => call.answer(200, { CgroupVersion, SecurityOptions }));
      const proxy = await startProxy(described, endpoint);
      onTestFinished(proxy.close);
      const { exit } = await verify([await shellBundle({ fresh: true }), ...ONE_RUN], { env: proxy.env });
      expect([exit, proxy.calls.find(({ kind }) => kind === 'build').url.includes('memory=')]).toEqual([0, is]);
    },
  );
});
