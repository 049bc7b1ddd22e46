"""What weights predict: activations, the choices that follow, and how often those are right.

Start with `activation`, which lines weights up with events and multiplies them. `choice` turns
activations into probabilities. `accuracy` judges them: `rivals` finds the meanings that compete,
`similarity` measures how close a prediction is to each, and `scores` ranks them.
"""
