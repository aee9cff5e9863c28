/**
 * How a version that nobody stated was chosen: as the newest on the ticket's `date`; as the newest when its `dependent`
 * came out; or as the first `later` one, since none fitted then. Any other is the newest today.
 */
export const DATINGS = ['date', 'dependent', 'later'] as const;
export type Dating = (typeof DATINGS)[number];

/** The packages of one project are published minutes apart. A longer wait lets in releases that it never met. */
export const AFTER_RELEASE_MS = 24 * 60 * 60_000;
