from tests.measurements.state_machine import ACTION_WEIGHTS

SEED, STEP_COUNT = 1, 120


def test_store_after_random_actions_equals_the_reference_model(installation):
    script = f"from tests.measurements.state_machine import *; run_state_machine({SEED}, {STEP_COUNT})"
    assert installation.run("shell", "-v", "0", "-c", script).stdout.split() == sorted(ACTION_WEIGHTS)
