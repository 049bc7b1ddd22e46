"""The interactive lab that `discrim-learn lab` opens: a small server and one static page.

The page holds the state, which is the text of each control. It sends that with every request, and
gets one part of the page back as data. Nothing here analyses: it parses, calls and shows.

Start in answers.py, to which server.py hands each request by way of pool.py and worker.py.

- Parse: controls.py declares the controls, examples.py says where they start, form.py reads their
  text, and sources.py makes the events. limits.py says how much they may ask for.
- Call: study.py has the calls to the package. effects.py has the table of effects, and verdicts.py
  judges one run as that table does.
- Show: tables.py, figures.py with arrangement.py, and downloads.py. vocabulary.py puts messages in
  the page's words.
"""

__all__: list[str] = []

PageData = dict[str, object]  # What the page gets as JSON.
