import { prefix, type Wrapper } from '../wrapper.ts';

const CRI = /^\d{4}-\d\d-\d\dT\S{8,30} (stdout|stderr) ([FP])(?: |$)/;

export const cri: Wrapper = (text) => {
  const match = CRI.exec(text);
  if (!match) return undefined;
  return [{ text: text.slice(match[0].length), writer: match[1], isStamped: true, isPartial: match[2] === 'P' }];
};

export const kubectl = prefix(/^\[(?<writer>pod\/[\w./-]{1,300})\](?: |$)/);

// A row of a table in a message has the same form, but no replica's number.
const service = prefix(/^(?<writer>[a-z][\w.-]{0,100}[-_.]\d{1,3}(?:\.\w{8,30}@[\w.-]{1,80})?) {1,60}\|(?: |$)/i);
const EXITED = /^[\w.-]{1,100} exited with code \d+/;

/** Compose, Swarm and foreman. */
export const compose: Wrapper = (text, previous) => (EXITED.test(text) ? [] : service(text, previous));

export const pm2 = prefix(/^(?<writer>\d{1,3}\|[\w.-]{1,40}) {0,40}\|(?: |$)/);
