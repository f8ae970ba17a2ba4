// Short names for the types that `npm run types` generates from openapi.yaml.
import type { components } from "../../generated/api";

export type { paths } from "../../generated/api";

type Schemas = components["schemas"];

export type Attempt = Schemas["Attempt"];
export type Candidate = Schemas["Candidate"];
export type ChatEvent = Schemas["ChatEvent"];
export type ChatHistory = Schemas["ChatHistory"];
export type Check = Schemas["Check"];
export type Command = Schemas["Command"];
export type Config = Schemas["Config"];
export type Engine = Schemas["Engine"];
export type ErrorBody = Schemas["Error"];
export type Estimate = Schemas["Estimate"];
export type Eval = Schemas["Eval"];
export type EvalComparison = Schemas["EvalComparison"];
export type EvalSummary = Schemas["EvalSummary"];
export type Evidence = Schemas["Evidence"];
export type Fixture = Schemas["Fixture"];
export type Flip = Schemas["Flip"];
export type Hunk = Schemas["Hunk"];
export type Isolation = NonNullable<Schemas["Isolation"]>;
export type ProgramFile = Schemas["ProgramFile"];
export type ProgramResult = Schemas["ProgramResult"];
export type RecalledRequest = Schemas["RecalledRequest"];
export type Run = Schemas["Run"];
export type RunEvent = Schemas["RunEvent"];
export type RunHead = Schemas["RunHead"];
export type Runner = Schemas["Runner"];
export type RunOptions = Schemas["RunOptions"];
export type RunSummary = Schemas["RunSummary"];
export type SampleResult = Schemas["SampleResult"];
export type Source = Schemas["Source"];
export type Status = Schemas["Status"];
export type TestResult = Schemas["TestResult"];
export type ToolCall = Schemas["ToolCall"];
export type TranscriptEntry = Schemas["TranscriptEntry"];
export type Upload = Schemas["Upload"];
export type Usage = Schemas["Usage"];
export type Verdict = NonNullable<Schemas["Verdict"]>;
