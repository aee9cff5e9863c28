import { sha256 } from '../../bundle/tree.ts';
import { formatJson } from '../../core/json.ts';
import { packageVersion } from '../../core/paths.ts';
import { visible } from '../terminal.ts';
import { type Check, linesOf, type Summary } from './summary.ts';

const NO_FILE = 'no file in this repository';

/** SARIF 2.1.0. A failure is a result. What decided nothing is a notification of a run that did not succeed. */
export function renderSarif({ command, exit, checks }: Summary): string {
  const [failed, errors] = ['failed', 'error'].map((wanted) => checks.filter(({ status }) => status === wanted)) as [
    Check[],
    Check[],
  ];
  const rules = [...new Set(failed.map(({ rule }) => rule))];
  const run = {
    tool: {
      driver: {
        name: 'faultcase',
        version: packageVersion(),
        rules: rules.map((id) => ({ id, shortDescription: { text: `faultcase ${command}: ${id}` } })),
      },
    },
    invocations: [
      {
        executionSuccessful: errors.length === 0,
        exitCode: exit,
        toolExecutionNotifications: errors.map((check) => ({ level: 'error', message: messageOf(check) })),
      },
    ],
    results: failed.map((check) => ({
      ruleId: check.rule,
      ruleIndex: rules.indexOf(check.rule),
      level: check.isTolerated ? 'warning' : 'error',
      message: messageOf(check),
      // GitHub rejects a whole file for one result that has no location.
      locations: [locationOf(check.file || NO_FILE)],
      partialFingerprints: { 'faultcase/v1': sha256(`${command}\n${check.name}`) },
    })),
  };
  return formatJson({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] });
}

/** In a message, brackets make a link and braces a placeholder. */
function messageOf(check: Check): { text: string } {
  const text = visible(`${check.name}: ${linesOf(check).join('\n')}`);
  return { text: text.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') };
}

function locationOf(file: string): object {
  const uri = visible(file).split('/').map(encodeURIComponent).join('/');
  return { physicalLocation: { artifactLocation: { uri }, region: { startLine: 1 } } };
}
