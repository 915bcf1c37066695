// An incident of two failing tests, seen in this work tree or pulled from a teammate's.

import { join } from "node:path";
import { MONEY, TESTS, until } from "../shared/scratch.mjs";

/** What a lens quotes of the fixture's failure. */
export const DIFFERENCE = "150 != -150";
export const INCIDENT = `✗ 2 tests fail: ${DIFFERENCE}`;
/** A command that only a shell can run, with text that would be a link in a notification. */
export const SHELL_TESTS = `NOTE='[x](command:y) z' ${TESTS}`;

const SECOND_TEST = `
    def test_refund(self):
        self.assertEqual(parse_amount("-1.5"), -150)
`;

function breakTwoTests(scratch, repo, command) {
  scratch.shell(`cat >>tests/test_money.py <<'END'\n${SECOND_TEST}END`, repo);
  scratch.shell(
    `sed -i 's/return sign \\* (/return (/' ${MONEY} && git commit -qam 'Simplify parsing'`,
    repo,
  );
  scratch.shell(`${command} 2>&1 | aictx observe --exit-code 1 --command "${command}"`, repo);
}

export function failHere(scratch, command = TESTS) {
  scratch.aictx("init", "--agent", "none");
  breakTwoTests(scratch, scratch.repo, command);
}

export function pullFailure(scratch, command = TESTS) {
  const teammate = join(scratch.folder, "teammate");
  const commit = "git add --all && git commit --quiet --message 'Share the records'";
  scratch.shell(`aictx init --agent none --portable-continuity && ${commit} && git clone -q . ${teammate}`);
  breakTwoTests(scratch, teammate, command);
  scratch.shell(`aictx finalize --status failure --summary 'Lost the sign' && ${commit}`, teammate);
  scratch.shell(`git pull --quiet ${teammate} main`);
}

/** Waits until both failures have this status, and were seen exactly this many times. */
export function bothAre(scratch, status, occurrences) {
  const wanted = `${status} ${occurrences}, ${status} ${occurrences}`;
  const states = () =>
    scratch
      .records("--kind", "failure")
      .map((record) => `${record.status} ${record.occurrences}`)
      .join(", ");
  return until(wanted, () => states() === wanted, states);
}
