"""The development set: 200 cases, 40 per group, available for tuning.

Each group was written as 60 cases, and every third case is in the held-out set. The crowd prompts
are from HumanML3D (Guo et al. 2022). The other prompts, all tests and `reference_plans.txt` are
model-labelled. The tests were written before the plans and without running the generator.
"""

from benchmarks.suite.development import crowd, literal, rare, screenplay, style

CASES = [*crowd.CASES, *literal.CASES, *rare.CASES, *screenplay.CASES, *style.CASES]
