/** No such test can show this bug. */
export class NotExportable extends Error {
  readonly fault: string | undefined;

  constructor(reason: string, fault?: string) {
    super(reason);
    this.fault = fault;
  }
}
