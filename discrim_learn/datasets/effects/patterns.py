"""Effects of how a response carries over to other compounds, contexts and stimuli."""

from discrim_learn.datasets.effects.entry import JAMIESON, MILLER, WILLIAMS, Response, entry
from discrim_learn.rules import RescorlaWagner

EFFECTS = {
    "summation": entry(
        "Summation",
        experimental="20 A+ / 20 B+",
        control="20 A+ / 20 B-",
        test="#A / #AB",
        contrast=(Response("Experimental", "AB"), Response("Experimental", "A")),
        explanation=(
            "A and B each signal the US. Tested together, they get a stronger response than A "
            "gets alone. The rule adds their weights, and so predicts twice the US. "
            "In the control group B signals nothing, and adds nothing."
        ),
        source=MILLER,
    ),
    "external-inhibition": entry(
        "External inhibition",
        experimental="20 A+",
        control="20 AB+",
        test="#A / #AB",
        contrast=(Response("Experimental", "A"), Response("Experimental", "AB")),
        explanation=(
            "Animals respond less to a trained cue A when a new cue B comes with it. The rule "
            "does not: B has no weight, and so adds nothing. "
            "The control group is trained on the compound, and responds less to A alone."
        ),
        source=JAMIESON,
        predicted=False,
    ),
    "negative-patterning": entry(
        "Negative patterning",
        experimental="40 A+ / 40 B+ / 40 AB-",
        control="40 A- / 40 B- / 40 AB+",
        test="#A / #AB",
        contrast=(Response("Experimental", "A"), Response("Experimental", "AB")),
        explanation=(
            "Animals can learn to respond to A and to B but not to both together. The rule "
            "cannot, because weights add up: AB heads for twice as much as A, just as in the "
            "control group, which is taught the opposite."
        ),
        source=WILLIAMS,
        rule=RescorlaWagner(alpha=0.4, beta1=0.15),
        predicted=False,
    ),
    "configural-cue": entry(
        "Negative patterning, configural cue",
        experimental="160 A+ / 160 B+ / 160 AB(AB)-",
        control="160 A+ / 160 B+ / 160 AB-",
        test="#A / #AB(AB)",
        contrast=(Response("Experimental", "A"), Response("Experimental", "AB(AB)")),
        explanation=(
            "With a cue (AB) for the compound itself, negative patterning can be learned: A "
            "and B head for 1, and (AB) for −2. The control group lacks that cue, and fails."
        ),
        source=WILLIAMS,
        rule=RescorlaWagner(alpha=0.4, beta1=0.25),
    ),
    "renewal": entry(
        "Renewal",
        experimental="20 AX+ / 20 BY+ | 20 AY- / 20 BX- | #AX",
        control="20 AX+ / 20 BY+ | 20 AY- / 20 BX- | #AY",
        contrast=(Response("Experimental", "AX"), Response("Control", "AY")),
        explanation=(
            "A is trained in the context X and extinguished in Y. Back in X, the response "
            "returns. B is treated the other way round, so that both contexts have the same "
            "history. They then get the same weight, and the rule cannot tell them apart. Without "
            "B it could."
        ),
        source="McConnell & Miller (2014), Learning and Motivation 46, 1-15",
        predicted=False,
    ),
    "peak-shift": entry(
        "Peak shift",
        experimental="width=20 / 40 (pitch=550)+ / 40 (pitch=560)-",
        control="width=20 / 40 (pitch=550)+ / 40 B-",
        test="#(pitch=550) / #(pitch=540)",
        contrast=(
            Response("Experimental", "(pitch=540)"),
            Response("Experimental", "(pitch=550)"),
        ),
        explanation=(
            "A tone signals the US, and a slightly higher one does not. The strongest response is "
            "then to a lower tone, which was never trained: it shares many units with the first, "
            "and few with the second. Without the second tone, the peak stays at the first."
        ),
        source="Wisniewski et al. (2012), Learning & Behavior 40, 128-144, after Hanson (1959)",
    ),
}
