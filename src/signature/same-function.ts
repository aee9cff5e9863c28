import { stem } from '../core/text.ts';
import { alignFrames, isSubsequence } from './compare.ts';
import { MOST_FRAMES } from './derive.ts';
import type { Frame, Signature, Site } from './failure.ts';
import { type Finding, functionOf, isNamed, isSameFile, isSameName, MISSING_VALUE } from './sites.ts';

/** What a bundler's output is called, where it is not named after a source file. */
const ENTRY = /^(?:index|main|app|server|handler|lambda|worker|cli|chunk|\d+)\b|bundle/;

/** `isInlined`: one side ends in a package, which the other has inside its bundle. */
type Place = Finding & { isInlined?: boolean };

const AGREES: Place = {
  matches: true,
  confidence: 'medium',
  basis: 'The same function fails in the same way. Nothing shows that it is at the same expression.',
};
const DIFFERS: Place = { matches: false, confidence: 'medium', basis: 'They fail in different functions or files.' };
const unsure = (matches: boolean, basis: string): Place => ({ matches, confidence: 'low', basis });

/** Whether both fail in one function of the app, whoever called it and however it was built. */
export function compareFunctions(signature: Signature, frames: Frame[], known: Site, seen: Site): Place {
  const aligned = alignFrames(signature, frames);
  if (known.frames.length === 0) {
    const isSame = isSubsequence(signature, aligned) || isSameLibraryFunction(known, seen);
    return { ...unsure(isSame, "The signature shows none of the app's functions."), isInlined: true };
  }
  if (known.build === 'minified' || seen.build === 'minified') {
    const isComparable = known.build === seen.build || Boolean(known.expression && seen.expression);
    return unsure(isComparable, 'Minified code does not name its functions.');
  }
  if (!namesItsFunction(signature, known)) return isSubsequence(signature, aligned) ? AGREES : DIFFERS;
  if (seen.frames.length === 0) return unsure(false, "The failure shows none of the app's functions.");
  if (isInlined(known, seen) || isInlined(seen, known)) return { ...AGREES, isInlined: true };
  if (known.library?.[0] !== seen.library?.[0] || !isSameFunction(known, seen)) return DIFFERS;
  if (mayEndInPackage(known, seen) && !MISSING_VALUE.test(signature.message_regex))
    return unsure(false, "A bundle does not show which functions are a package's, and their callers differ.");
  if (isSameModule(signature, aligned, known, seen)) return AGREES;
  if (!isBundleOf(known, seen) && !isBundleOf(seen, known)) return DIFFERS;
  const hasExpressions = Boolean(known.expression && seen.expression);
  if (hasExpressions) return AGREES;
  return unsure(functionOf(known) !== undefined, "Only a function's name ties the bundle to the other file.");
}

/** A person may take a function out of `top_frames`, and a ticket's code may lack it. It then does not count. */
function namesItsFunction({ top_frames }: Signature, { frames }: Site): boolean {
  return top_frames.length >= MOST_FRAMES || top_frames.some(([, name]) => name === frames.at(-1)?.name);
}

function isSameLibraryFunction(known: Site, seen: Site): boolean {
  if (!known.library) return false;
  if (seen.library) return known.library.join() === seen.library.join();
  return seen.build === 'bundled' && isSameName(known.library[1], functionOf(seen) ?? '', known, seen);
}

function isInlined(plain: Site, bundle: Site): boolean {
  const caller = functionOf(plain);
  if (!caller || bundle.library || !isSameLibraryFunction(plain, bundle)) return false;
  return bundle.frames.slice(0, -1).some(({ name }) => isSameName(caller, name, plain, bundle));
}

function isSameFunction(known: Site, seen: Site): boolean {
  const [a, b] = [functionOf(known), functionOf(seen)];
  if (a !== undefined && b !== undefined && isSameName(a, b, known, seen)) return true;
  const [x, y] = [known.frames.at(-1), seen.frames.at(-1)];
  if (!x || !y || isNamed(x.name) || isNamed(y.name)) return false;
  // The name above a function that has none may be that of a caller.
  return a === undefined || b === undefined || (isSameFile(known, seen) && x.line === y.line);
}

/** Two bundles whose stacks end alike and differ further out may show two uses of one package. */
function mayEndInPackage(known: Site, seen: Site): boolean {
  if (known.build !== 'bundled' || seen.build !== 'bundled' || known.library) return false;
  const [a = [], b = []] = [known, seen].map((site) => namesIn(site).reverse());
  return a.findIndex((name, i) => i < b.length && name !== b[i]) > 0;
}

function isSameModule({ top_frames }: Signature, aligned: Frame[], known: Site, seen: Site): boolean {
  const [a, b] = [top_frames, aligned].map((frames) => frames.findLast(([module]) => /^app\/|^\*$/.test(module))?.[0]);
  // A deep stack in a package leaves the app's frame out of `top_frames`.
  if (a === undefined || b === undefined) return stem(known.file ?? '') === stem(seen.file ?? '');
  return a === b || a === '*';
}

/** A compiled file with one frame looks like a bundle too, so its name or a caller that moved into it must say so. */
function isBundleOf(bundle: Site, other: Site): boolean {
  if (bundle.build !== 'bundled') return false;
  if (ENTRY.test(bundle.file ?? '') && other.build !== 'compiled') return true;
  const callers = other.frames.slice(0, -1).filter(({ elsewhere }) => elsewhere);
  return callers.some(({ name }) => namesIn(bundle).slice(0, -1).includes(name));
}

function namesIn({ frames }: Site): string[] {
  return frames.map(({ name }) => name).filter(isNamed);
}
