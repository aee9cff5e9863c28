import { prefix, type Wrapper } from '../wrapper.ts';

const jobAndStep = prefix(/^(?<writer>[^\t]{1,200})\t[^\t]{1,200}\t(?=\ufeff?\d{4}-\d\d-\d\dT)/);
const annotation = prefix(/^##\[error\]/);

/** The job and step that `gh run view --log` puts first, and the runner's own annotation. */
export const githubActions: Wrapper = (text, previous) =>
  (text.includes('\t') ? jobAndStep(text, previous) : undefined) ?? annotation(text, previous);

/** A step of `docker build`, and the seconds since it started. */
export const buildStep = prefix(/^(?<writer>#\d{1,3}) \d{1,5}\.\d{1,3}(?: |$)/);
