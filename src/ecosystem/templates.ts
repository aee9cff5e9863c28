import { readFileSync } from 'node:fs';
import { readTree } from '../bundle/disk.ts';
import { sameInstructions } from '../bundle/dockerfile.ts';
import type { Tree } from '../bundle/tree.ts';
import { packagePath } from '../core/paths.ts';
import type { Ecosystem } from './ecosystem.ts';

export function renderDockerfile(ecosystem: Ecosystem, baseImage: string): string {
  const values: Record<string, string> = {
    base_image: baseImage,
    install: ecosystem.dockerInstall,
    command: JSON.stringify(ecosystem.command).replaceAll(',', ', '),
  };
  const template = readFileSync(packagePath('templates', 'Dockerfile'), 'utf8');
  return template.replace(/\{\{(\w+)\}\}/g, (_, name: string) => values[name] as string);
}

/** Whether this is our template on any base image. A release that changes the template must still accept the old. */
export function isOurDockerfile(ecosystem: Ecosystem, dockerfile: string): boolean {
  return sameInstructions(dockerfile, renderDockerfile(ecosystem, 'base'));
}

export function readHarness(ecosystem: Ecosystem): Promise<Tree> {
  return readTree(packagePath('templates', ecosystem.language, 'harness'));
}
