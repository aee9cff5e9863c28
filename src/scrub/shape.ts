// What a value's own characters say about it.

const PLACEHOLDER =
  /^(?:\W+|x+|redacted|removed|filtered|hidden|null|nil|none|undefined|true|false|str(?:ing)?|text|number|boolean|object|function|required|optional|missing|deleted|empty|unset)$|^(?:[<[({].*[>\])}]|[<[({][A-Za-z_]*|\$[A-Za-z_]+|\$[A-Z_\d]+|%\w+%)$|^%(?:\(\w+\))?[sd]\b|\$[{(]|\{\{|\{[\w.]*\}|\*{3}|\.{3}|…|^your[_ -]/i;

/** It stands where a value would: a type, a variable in a template, or what is left of one that was removed. */
export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

/** Made by a random generator: its cases and digits change too often for words, or it is too long for one. */
export function isOpaque(value: string): boolean {
  if (value.length < 12 || /\s/.test(value)) return false;
  if (/^[\da-f-]{20,}$/i.test(value)) return new Set(value).size >= 8;
  return value.split(/[._:-]/).some((part) => {
    const runs = part.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
    if (runs.length >= 6 && runs.join('').length / runs.length < 3.2) return true;
    return runs.some((run) => run.length >= 20 && new Set(run).size >= 10 && vowelsIn(run) < run.length / 3);
  });
}

function vowelsIn(text: string): number {
  return text.match(/[aeiou]/gi)?.length ?? 0;
}

/** Such as `appSecret`, `address1` and `constant.numeric.int32`. */
export function readsAsWords(value: string): boolean {
  const parts = value.replace(/^[_@]+/, '').split(/[._ /:|-]+/);
  const word = parts.length > 2 ? /^[A-Za-z]*\d{0,3}$/ : /^(?:[A-Za-z]+(?:128|256|384|512|\d{0,2}))?$/;
  return /^[A-Za-z]/.test(parts[0] ?? '') && parts.every((part) => word.test(part)) && !isOpaque(value);
}

/** Such as "must be longer", and unlike a passphrase. */
export function readsAsSentence(value: string): boolean {
  return (
    /\s/.test(value) &&
    /\b(?:a|an|the|is|are|was|be|not?|must|can|has|too|to|for|of|or|your|see|enter|please|invalid|incorrect|wrong|required|missing|expired|failed|password|secret|token|key)\b|[=:]|[+,(] *$|^[+%]/i.test(
      value,
    )
  );
}
