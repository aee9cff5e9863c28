import { z } from 'zod';
import { failureSchema, signatureSchema } from '../signature/failure.ts';
import { indexSchema } from './archive/format.ts';
import { reproductionCaseSchema } from './case.ts';
import { evidenceSchema } from './evidence.ts';
import { fixtureSchema } from './fixture.ts';
import { manifestSchema } from './manifest.ts';
import { measurementSchema, trialSchema } from './measurement.ts';
import { recordingSchema } from './recording.ts';
import { refusalSchema } from './refusal.ts';
import { caseSchema, eventSchema, suiteSchema } from './suite.ts';
import { suiteReportSchema } from './suite-report.ts';
import { ticketSchema } from './ticket.ts';
import { verdictSchema } from './verdict.ts';
import { workspaceSchema } from './workspace.ts';

const SCHEMAS = {
  bundle: manifestSchema,
  case: reproductionCaseSchema,
  fixture: fixtureSchema,
  signature: signatureSchema,
  failure: failureSchema,
  evidence: evidenceSchema,
  ticket: ticketSchema,
  recording: recordingSchema,
  verdict: verdictSchema,
  refusal: refusalSchema,
  workspace: workspaceSchema,
  suite: suiteSchema,
  'suite-case': caseSchema,
  'suite-event': eventSchema,
  'suite-report': suiteReportSchema,
  archive: indexSchema,
  measurement: measurementSchema,
  'measurement-trial': trialSchema,
};

/** The files of `schemas/`, by name. */
export function jsonSchemas(): Record<string, object> {
  return Object.fromEntries(
    Object.entries(SCHEMAS).map(([name, schema]) => [`${name}.schema.json`, z.toJSONSchema(schema, { io: 'input' })]),
  );
}
