"""The delta rule's fast methods. Each gives the trial-by-trial result, up to rounding.

Start with method.py, which chooses among them. Each takes a `Stretch` of trials (stretch.py), and
has a compiled kernel that works on panels of a few dozen columns (lanes.py):

- panels.py goes forward through the trials, and can do everything.
- blocks.py takes dense cues, four trials at a time.
- backward.py records sparse cues on a tape, which tape.py plays from the last trial to the first.
  Its kernels are in repeats.py, and in spells.py for trials that overlap.

Both directions take fewer steps where repeats.py can merge a row's repeats.
"""
