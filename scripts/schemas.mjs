// Writes schemas/ from the zod schemas. A test fails when the two differ.
import { writeFileSync } from 'node:fs';
import { jsonSchemas } from '../dist/bundle/schemas.js';
import { formatJson } from '../dist/core/json.js';

for (const [name, schema] of Object.entries(jsonSchemas())) {
  writeFileSync(new URL(`../schemas/${name}`, import.meta.url), formatJson(schema));
}
