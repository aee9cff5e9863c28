import type { Manifest } from '../../bundle/manifest.ts';
import { codeBlock, codeSpan } from '../../core/text.ts';
import { type Capture, commandLine } from './capture.ts';

/** The README of a captured bundle. It holds with or without a patch. */
export function renderReadme({ command, folder, output }: Capture, { id }: Manifest, headline: string): string {
  const image = `repro-${id}`;
  const code =
    output.exit === 0 ? ' Here that is 0 even while the bug is there: the failure is in what it prints.' : '';
  return `# Reproduction ${id}

This command${folder ? `, run in ${codeSpan(folder)},` : ''} fails:

${codeBlock(commandLine(command))}

${codeBlock(headline)}

## See it fail

From this folder, with nothing but Docker. Only the base image is downloaded.

\`\`\`sh
docker build --network none -t ${image} repro
docker run --rm --network none ${image}
\`\`\`

It prints what the command prints, and ends with the command's exit code.${code}

## See it fixed

Where \`fix/candidate.patch\` exists, apply it to a copy and run that.

\`\`\`sh
fixed=$(mktemp -d) && cp -R repro "$fixed" && patch -d "$fixed" -p1 < fix/candidate.patch
docker build --network none -t ${image}-fixed "$fixed/repro"
docker run --rm --network none ${image}-fixed
\`\`\`

With faultcase installed, \`faultcase-verify .\` does both three times. It checks that the failure is the one that was
captured, and that the same tests run after the patch.

## What is here

| Path | What it is |
|---|---|
| \`repro/app/\` | The project. Its tracked files are as they were, with any personal data that they hold. |
| \`repro/failing_test.*\` | The command and its variables |
| \`repro/failure_signature.json\` | The failure, from the run that was captured |
| \`bundle.json\` | The paths that no patch may change, and any checks of the output |
| \`input/\` | What that run printed |
| \`analysis/evidence.json\` | What was assumed, left out and scrubbed |
| \`fix/\` | The patch, if any, and the last verdict |
`;
}

export function renderAnalysis(headline: string): string {
  return `# Likely root causes

The command failed with ${codeSpan(headline)} [E1].

This bundle is a capture of that run. No experiment was made to find a cause, so none is claimed. Where
\`fix/verification.json\` says \`VERIFIED\`, the patch shows a change that is enough to end the failure.
`;
}
