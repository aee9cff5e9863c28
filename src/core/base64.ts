import { isUtf8 } from 'node:buffer';

/** The readable text that a run of base64 holds, in either alphabet. Undefined for bytes, and for most plain words. */
export function textInBase64(run: string): string | undefined {
  const bytes = Buffer.from(run, 'base64');
  const text = bytes.toString();
  const isWhole = bytes.toString('base64url') === run.replaceAll('+', '-').replaceAll('/', '_').replace(/=+$/, '');
  return isWhole && isUtf8(bytes) && !/[^\P{C}\t\r\n]/u.test(text) ? text : undefined;
}

/** In the alphabet and with the padding of `run`. */
export function base64Like(run: string, text: string): string {
  const isForUrls = /[-_]/.test(run) || run.length % 4 !== 0;
  const encoded = Buffer.from(text).toString(isForUrls ? 'base64url' : 'base64');
  return run.endsWith('=') ? encoded.padEnd(Math.ceil(encoded.length / 4) * 4, '=') : encoded;
}
