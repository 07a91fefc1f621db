"""The held-out set: 100 cases, 20 per group. Do not read them or tune on them.

Each group was written as 60 cases, and every third case is in the held-out set. The crowd prompts
are from HumanML3D (Guo et al. 2022). The other prompts, all tests and `reference_plans.txt` are
model-labelled. The tests were written before the plans and without running the generator.
"""

from benchmarks.suite.held_out import crowd, literal, rare, screenplay, style

CASES = [*crowd.CASES, *literal.CASES, *rare.CASES, *screenplay.CASES, *style.CASES]
