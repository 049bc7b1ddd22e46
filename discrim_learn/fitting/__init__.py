"""What people did: logs of trials, response rules, and fitting a rule's parameters to them.

Start with `fit`. It passes through the files in this order:

logs/               an experiment's files become a table of trials
preparation         checks the arguments, and calls the next files down to likelihood
coding, trials      the table is checked and coded as `Trials`; tasks reads its richer columns
observed            its responses become `Observed`; a table of means goes through group_results
sessions            `Sessions` gives the learners' activations, for any parameters
cohorts             it runs participants with equally many labels in one batch
parameters          the free parameters become a `Space`, the unit cube; targets scales its bounds
responses           `Choice` or `Rating` turns activations into a cost
line                solves for a rating's intercept, slope and sd, and for their intervals
likelihood          `Likelihood` joins these into a cost for any participant at any point
estimation          finds the `Estimates`, by means of search and intervals
report              labels them, and says what is doubtful; equilibria adds where they head
tables              gives them as a table
dispensable         keeps the estimates if anything after the search fails

`simulate_responses` and `steps` run the same learners for participants with known parameters
(participants), and `recover` fits simulated responses. `log_likelihood` gives the `Likelihood` to a
user's own sampler. classification/ stands apart: it predicts a column from the end state.

population/ samples the same likelihood under a hierarchical model.
"""
