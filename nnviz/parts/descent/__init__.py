"""What every network trained by gradient descent shares: optimisers, penalties, frozen weights and early stopping.

Its kind lists `OPTIMISER` and any of `DESCENT` among its settings, passes its suggestions through `for_optimiser`,
and gives `validation_share` as its `validation`. Its rule subclasses `GradientModel`; `models/lms/rule.py` is the
shortest. Its presenter explains an update with `explain_update`, and a `Review` phase with `describe_review`.
"""
