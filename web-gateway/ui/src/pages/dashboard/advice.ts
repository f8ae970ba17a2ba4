// The form's own controls for the flags that a verdict advises.
import type { Run } from "@/api/types";
import type { Draft, FieldName } from "./draft";
import { writeList } from "./typed";

export interface Advice {
  flag: string;
  label: string;
  field: FieldName;
  /** Values come from the evidence, since a message also quotes what a repository has named. */
  change?: (draft: Draft, run: Run) => Partial<Draft>;
}

const globOf = (path: string) => `./${path.replace(/[*?[{\\]/g, "\\$&")}`;

const ADVICE: Advice[] = [
  {
    flag: "tolerate-failing",
    label: "Tolerate the failing tests",
    field: "tolerateFailing",
    change: () => ({ tolerateFailing: true, targets: "", failFast: false }),
  },
  {
    flag: "target",
    label: "Target the fixed tests",
    field: "targets",
    change: (_, { evidence }) => ({ targets: writeList(evidence?.fixed), tolerateFailing: false }),
  },
  {
    flag: "allow",
    label: "Allow protected paths",
    field: "allow",
    change: ({ allow }, { evidence }) => ({
      allow: `${allow}\n${writeList(evidence?.setAside.map(globOf))}`.trim(),
    }),
  },
  { flag: "install", label: "Give the install command", field: "install" },
  { flag: "test", label: "Give the test command", field: "test" },
  { flag: "build", label: "Give the build command", field: "build" },
  { flag: "timeout", label: "Change the timeouts", field: "testTimeout" },
  { flag: "only", label: "Choose other tests", field: "only" },
  { flag: "junit", label: "Name a JUnit report", field: "junit" },
  { flag: "toolchain", label: "Choose a toolchain", field: "toolchains" },
  { flag: "as-of", label: "Choose the packages’ date", field: "asOf" },
  { flag: "directory", label: "Choose a directory", field: "directory" },
  { flag: "base", label: "Choose the base", field: "base" },
  { flag: "max-attempts", label: "Allow more attempts", field: "maxAttempts" },
  { flag: "patch", label: "Give a patch", field: "patch", change: () => ({ engine: "patch" }) },
];

// As in "give --test" and "add: --allow", but not "node --test".
const ADVISED = /(?:(?:\b(?:[Gg]ive|add|or|try|with)|[,.:]) |\()--([a-z-]+)/g;

export function adviceFor({ message, warnings }: Pick<Run, "message" | "warnings">): Advice[] {
  const flags = [...[message, ...warnings].join("\n").matchAll(ADVISED)].map(([, flag]) => flag);
  return ADVICE.filter(({ flag }) => flags.includes(flag));
}
