import { prefix } from '../wrapper.ts';

/** The job and step that `gh run view --log` puts first, and the runner's own annotation. */
export const githubActions = prefix(/^(?:(?<writer>[^\t]{1,200})\t[^\t]{1,200}\t(?=\d{4}-\d\d-\d\dT)|##\[error\])/);

/** A step of `docker build`, and the seconds since it started. */
export const buildStep = prefix(/^(?<writer>#\d{1,3}) \d{1,5}\.\d{1,3}(?: |$)/);
