"""The prompts that may be looked at while tuning. Prompts and checks are model-labelled."""

from benchmarks.suite.groups import compositions, everyday, novel, sides

CASES = (*everyday.CASES, *sides.CASES, *compositions.CASES, *novel.CASES)
