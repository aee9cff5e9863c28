/** Whether two platforms have the same system and processor. A variant, as in linux/arm64/v8, is not compared. */
export function samePlatform(a: string, b: string): boolean {
  const essence = (platform: string): string => platform.split('/', 2).join('/');
  return essence(a) === essence(b);
}
