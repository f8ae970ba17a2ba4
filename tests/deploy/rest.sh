# shellcheck shell=bash
# What a client of the gateway on 127.0.0.1:8787 can do. ACCESS_TOKEN is sent if it is set.

GATEWAY=http://127.0.0.1:8787

# rest PATH [CURL_FLAG...]
rest() {
  curl --silent --show-error --fail-with-body --max-time 600 \
    ${ACCESS_TOKEN:+--oauth2-bearer "$ACCESS_TOKEN"} "$GATEWAY$1" "${@:2}"
}

# rest_start FIXTURE: prints the run's id.
rest_start() {
  rest /api/runs --json "{\"source\": {\"type\": \"fixture\", \"fixtureId\": \"$1\"}}" | jq -r .runId
}

# Reads a Run, and prints `fixed in sandbox` or what went wrong.
outcome() {
  jq -r 'if .verdict == "fixed" then "fixed in \(.isolation)"
         else [.verdict, .message, .attempts[-1].commands[0].stderr] | tostring end'
}

# rest_outcome RUN: waits for it to end.
rest_outcome() {
  rest "/api/runs/$1/events" >/dev/null
  rest "/api/runs/$1" | outcome
}

# interpret JSON
interpret() { rest /api/interpret --json "$1" | jq -r '.error // .stdout'; }

expect_ui_and_interpreters() {
  local script
  script=$(rest / | grep -oP '<script[^>]* src="\K[^"]+' | head -n 1)
  expect "the UI and its script are served" text/javascript \
    "$(rest "$script" --output /dev/null --write-out '%{content_type}' | cut -d ';' -f 1)"
  expect "Python answers" 1024 "$(interpret '{"language": "python", "code": "print(2 ** 10)"}')"
  expect "Python has numpy" 45 \
    "$(interpret '{"language": "python", "code": "import numpy; print(numpy.arange(10).sum())"}')"
  expect "JavaScript answers, with a package from npm" 2m "$(interpret '{
    "language": "javascript", "dependencies": {"ms": "2.1.3"},
    "code": "import ms from \"ms\"; console.log(ms(120000))"}')"
}
