/** Says what a missing runner cost, and fails on any skip where REQUIRE_RUNNERS is set. */
export default class SkipReporter {
  onTestRunEnd(modules) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const having = (state) => tests.filter((test) => test.result().state === state);
    const skipped = having('skipped');
    const containers = skipped.filter((test) => test.fullName.includes('[docker]')).length;
    const others = skipped.filter((test) => /\[(?!docker)[\w ]+\]/.test(test.fullName)).length;
    if (containers > 0) console.log(`Skipped ${containers} container tests, which need a Docker engine.`);
    if (others > 0)
      console.log(`Skipped ${others} tests that need what their [label] names. See \`faultcase doctor\`.`);
    if (skipped.length > 0 && process.env.REQUIRE_RUNNERS) {
      console.log(`REQUIRE_RUNNERS is set, so these fail:\n${skipped.map((test) => `  ${test.fullName}`).join('\n')}`);
      process.exitCode = 1;
    }
    console.log(`${having('passed').length} passed, ${having('failed').length} failed, ${skipped.length} skipped`);
  }
}
