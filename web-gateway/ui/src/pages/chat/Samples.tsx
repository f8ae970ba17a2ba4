import css from "./Chat.module.css";

export interface Sample {
  topic: string;
  prompt: string;
  file?: { name: string; text: string };
}

const SPRING = `load_n,length_cm
0,12.1
1,13.4
2,15.2
3,16.3
4,18.1
5,19.4
6,21.2
7,22.4
`;

const SAMPLES: Sample[] = [
  {
    topic: "Files",
    prompt: "Fit a line to this CSV with numpy, and draw it.",
    file: { name: "spring.csv", text: SPRING },
  },
  { topic: "Numbers", prompt: "What is the sum of the digits of 2 to the power of 1000?" },
  {
    topic: "Time zones",
    prompt: "It is 9:00 on 29 March 2027 in Berlin. What time is it in Sydney and São Paulo?",
  },
  {
    topic: "TypeScript",
    prompt: "Write an HTTP handler that validates a sign-up with zod, and call it with bad input.",
  },
];

export function Samples({
  disabled,
  onChoose,
}: {
  disabled: boolean;
  onChoose: (sample: Sample) => void;
}) {
  return (
    <ul className={css.samples} aria-label="Sample questions">
      {SAMPLES.map((sample) => (
        <li key={sample.topic}>
          <button type="button" disabled={disabled} onClick={() => onChoose(sample)}>
            <span className="small muted">
              {sample.topic}
              {sample.file && `: ${sample.file.name}`}
            </span>
            {sample.prompt}
          </button>
        </li>
      ))}
    </ul>
  );
}
