"""Four methods that take the place of gradient descent in a small layered network, using all its rows in each step.

Newton's method and Levenberg–Marquardt are in `second_order`, and the other two in `annealing` and `genetic`.
A rule subclasses `SearchingNetwork` and hands over to its `search` once the error is known. Its presenter mixes in
`SearchPresenter`, and its kind passes through `searchable`.
"""
