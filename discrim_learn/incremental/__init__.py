"""Trial-by-trial learning: exact on every path, and as fast as the problem allows.

Start with learners.py. `Learners` are a `Batch` (driver.py) that follows a `Plan` (plan.py) and
takes `Snapshots` on the way. The driver runs any rule, in the compiled loop of loop.py. A delta
rule can take the faster kernels of delta/ instead, and recursive least squares root_blocks.py.

Three things are the same for every rule, and the driver decides each in one place:

- Units and prediction: the events come over the rule's units, and each moment of a trial predicts
  x @ weights, or in the rule's own way. See `loop.run`, and responding.py for probes.
- What a trial teaches: every outcome, none, or the chosen option. See `loop.Sequences`, and
  choosing.py for learners that make the choices themselves.
- Where a learner starts, at first and afresh: see `driver.start_batch`.

The kernels assume that each cue is a unit and that every trial teaches every outcome, so `Learners`
must keep anything else from them.
"""

from discrim_learn.incremental.learners import Learners
from discrim_learn.incremental.plan import Plan, make_plan
from discrim_learn.incremental.snapshots import Snapshots

__all__ = ["Learners", "Plan", "Snapshots", "make_plan"]
