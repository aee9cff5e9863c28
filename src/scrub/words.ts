/** Scrubs a command. A flag gives its value away, so the words are scrubbed side by side. */
export function scrubWords(words: string[], scrub: (text: string) => string): string[] {
  return words.map((word, i) => {
    const flag = /^--?[\w-]+$/.test(words[i - 1] ?? '') ? ` ${words[i - 1]} ` : '';
    return scrub(flag + word).slice(flag.length);
  });
}
