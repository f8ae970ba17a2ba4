import css from "./Chat.module.css";

const SAMPLES = [
  { topic: "Numbers", prompt: "What is the sum of the digits of 2 to the power of 1000?" },
  {
    topic: "Time zones",
    prompt: "It is 9:00 on 29 March 2027 in Berlin. What time is it in Sydney and São Paulo?",
  },
  {
    topic: "Simulation",
    prompt: "Simulate the Monty Hall game 100,000 times. Should I switch doors?",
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
  onChoose: (prompt: string) => void;
}) {
  return (
    <ul className={css.samples} aria-label="Sample questions">
      {SAMPLES.map(({ topic, prompt }) => (
        <li key={topic}>
          <button type="button" disabled={disabled} onClick={() => onChoose(prompt)}>
            <span className="small muted">{topic}</span>
            {prompt}
          </button>
        </li>
      ))}
    </ul>
  );
}
