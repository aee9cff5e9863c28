import { posix } from 'node:path';
import { isPinned } from '../../bundle/dockerfile.ts';
import { type Tree, treeOf } from '../../bundle/tree.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { quoteForShell } from '../../core/shell.ts';
import { type Digests, withDigestLookUp } from '../../runner/digests.ts';
import { APP_ROOT } from '../../signature/command/failures.ts';
import { noDigest } from '../ticket/draft/base-image.ts';
import { type Capture, commandLine } from './capture.ts';

/** `repro/` less `app/`, for a language of which we know nothing but the user's image. It needs only a shell. */
export async function otherImage(capture: Capture, image: string, options: ExecutionOptions): Promise<Tree> {
  const { command, folder = '', env = {}, links = {}, setup = [] } = capture;
  const pinned = isPinned(image) ? image : await withDigestLookUp(options, (digests) => pin(image, digests));
  const enter = [
    `cd ${quoteForShell(posix.join(APP_ROOT, folder))} || exit 125`,
    ...Object.entries(env).map(([name, value]) => `export ${name}=${quoteForShell(value)}`),
  ];
  const linking = Object.entries(links).map(([path, target]) => {
    const link = posix.join(APP_ROOT, path);
    return `mkdir -p ${quoteForShell(posix.dirname(link))} && ln -s -- ${quoteForShell(target)} ${quoteForShell(link)}`;
  });
  return treeOf({
    Dockerfile: lines(
      '# Builds with `docker build --network none`.',
      `FROM ${pinned}`,
      'USER 0',
      'COPY . /repro/',
      `RUN sh -e /repro/setup.sh && chown -R 1000:1000 ${APP_ROOT}`,
      'USER 1000:1000',
      'ENTRYPOINT []',
      'CMD ["sh", "/repro/failing_test.sh"]',
    ),
    'setup.sh': lines(
      '# Runs as root while the image is built, before the patch and again after it.',
      ...linking,
      ...enter,
      ...setup,
    ),
    'failing_test.sh': lines(
      '# Runs the captured command, and ends as it does. faultcase reads the failure from its output.',
      'export HOME=/tmp TZ=UTC',
      ...enter,
      commandLine(command),
    ),
  });
}

async function pin(image: string, digests: Digests): Promise<string> {
  const digest = await digests.find(image);
  if (!digest) throw noDigest(image, digests);
  return `${image}@${digest}`;
}

function lines(...all: string[]): string {
  return `${all.join('\n')}\n`;
}
