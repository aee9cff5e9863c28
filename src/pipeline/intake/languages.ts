/** Languages that we can name, so that a refusal says "not yet" and does not ask for what was sent. */
export const OTHER_LANGUAGES: { language: string; extension: RegExp; trace: RegExp }[] = [
  { language: 'Python', extension: /\.py$/i, trace: /Traceback \(most recent call last\):/ },
  { language: 'Java', extension: /\.(java|kt)$/i, trace: /\bat [\w.$/<>]{1,300}\(\w{1,100}\.(java|kt):\d+\)/ },
  { language: 'Go', extension: /\.go$/i, trace: /\bgoroutine \d+ \[/ },
  { language: 'Ruby', extension: /\.rb$/i, trace: /\.rb:\d+:in [`']/ },
  { language: 'PHP', extension: /\.php$/i, trace: /Fatal error: +Uncaught |#\d+ \S{1,300}\.php\(\d+\)/ },
  { language: 'Rust', extension: /\.rs$/i, trace: /thread '[^']{1,100}'( \(\d+\))? panicked at/ },
  { language: 'C#', extension: /\.cs$/i, trace: /\.cs:line \d+/ },
];
