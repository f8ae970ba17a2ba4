"""Loads tasks and jobs with the real `harbor` package. Imported, it runs itself in its Python."""

import json
import subprocess
import sys
from pathlib import Path

PYTHON = Path(__file__).parents[2] / "build/tools/harbor/bin/python"


def ask(function, *paths):
    """Calls one of the functions below there, for each path."""
    command = [PYTHON, "-I", "-W", "ignore", __file__, function.__name__, *paths]
    return json.loads(subprocess.check_output(command))


def load_task(folder):
    from harbor.models.task.task import Task

    assert Task.is_valid_dir(folder)
    task = Task(folder)
    return {
        "instruction": task.instruction,
        "config": task.config.model_dump(mode="json"),
        "has_solution": task.paths.solve_path.exists(),
    }


def load_job(folder):
    """Also asserts that its figures are those that Harbor works out from its trials."""
    from harbor.metrics.mean import Mean
    from harbor.models.job.config import JobConfig
    from harbor.models.job.result import JobResult, JobStats
    from harbor.models.trajectories import Trajectory
    from harbor.models.trial.config import TrialConfig
    from harbor.models.trial.paths import TrialPaths
    from harbor.models.trial.result import TrialResult

    config = JobConfig.model_validate_json((folder / "config.json").read_text())
    job = JobResult.model_validate_json((folder / "result.json").read_text())
    trials, described = [], []
    for paths in [TrialPaths(one) for one in sorted(folder.iterdir()) if one.is_dir()]:
        trial = TrialResult.model_validate_json(paths.result_path.read_text())
        assert TrialConfig.model_validate_json(paths.config_path.read_text()) == trial.config
        trials.append(trial)
        one = trial.model_dump(mode="json")
        if (path := paths.agent_dir / "trajectory.json").exists():
            one["steps"] = len(Trajectory.model_validate_json(path.read_text()).steps)
        for path in (paths.reward_text_path, paths.reward_json_path, paths.test_stdout_path):
            one[path.name] = path.read_text() if path.exists() else None
        described.append(one)

    expected = JobStats.from_trial_results(trials, n_total_trials=job.n_total_trials)
    (name, group), (_, ours) = *expected.evals.items(), *job.stats.evals.items()
    rewards = [trial.verifier_result.rewards for trial in trials if trial.reward_valid]
    group.metrics = [Mean().compute(rewards)] if rewards else []
    group.pass_at_k = ours.pass_at_k
    assert job.stats.model_dump() == expected.model_dump(), (job.stats, expected)
    return {
        "group": name,
        "metrics": ours.metrics,
        "pass_at_k": ours.pass_at_k,
        "attempts": config.n_attempts,
        "trials": described,
    }


if __name__ == "__main__":
    print(json.dumps([globals()[sys.argv[1]](Path(path)) for path in sys.argv[2:]]))
