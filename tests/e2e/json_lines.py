"""The format of suites and predictions. The benchmarks write them too."""

import json


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)
