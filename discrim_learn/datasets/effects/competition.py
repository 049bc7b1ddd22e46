"""Effects of what cues predict together: they share an outcome, or take it from each other."""

from discrim_learn.datasets.effects.entry import JAMIESON, KAMIN, MILLER, entry, less, more
from discrim_learn.rules import RescorlaWagner

_INHIBITION = "60 A+ / 60 AX-"

EFFECTS = {
    "acquisition": entry(
        "Acquisition",
        experimental="20 A+ / 20 B-",
        control="20 A- / 20 B+",
        test="#A",
        contrast=more("A"),
        explanation=(
            "A is followed by the US. Each trial closes the same share of the gap between what "
            "A predicts and what happens, so learning is fast at first and then levels off at "
            "λ. The control group meets A and the US just as often, but never together."
        ),
        source=MILLER,
    ),
    "extinction": entry(
        "Extinction",
        experimental="20 A+ | 20 A-",
        control="20 A+ | 20 B-",
        test="#A",
        contrast=less("A"),
        explanation=(
            "When the US stops coming, A predicts too much, and its weight falls towards 0. In "
            "the control group A is left alone and keeps its weight: time alone erases "
            "nothing. Animals, unlike the rule, keep something of what they first learned."
        ),
        source="Bouton (2004), Learning & Memory 11, 485-494",
    ),
    "blocking": entry(
        "Blocking",
        experimental="20 A+ | 20 AB+",
        control="20 A- | 20 AB+",
        test="#B",
        contrast=less("B"),
        explanation=(
            "A already predicts the US when B joins it, so there is no error left and B learns "
            "almost nothing. The control group has the same pairings of B with the US, but "
            "there the US is a surprise, and B takes half of λ."
        ),
        source=KAMIN,
    ),
    "unblocking": entry(
        "Unblocking by a larger US",
        experimental="20 A+0.5 | 20 AB+",
        control="20 A+ | 20 AB+",
        test="#B",
        contrast=more("B"),
        explanation=(
            "The US doubles just as B joins A. A predicts only half of it, so there is error "
            "again, and B shares it with A. In the control group B meets the same large US, but A "
            "predicts it all, and B is blocked."
        ),
        source=KAMIN,
    ),
    "downshift-unblocking": entry(
        "Unblocking by a smaller US",
        experimental="20 A+ | 20 AB+0.5",
        control="20 A+0.5 | 20 AB+0.5",
        test="#B",
        contrast=more("B"),
        explanation=(
            "The US shrinks just as B joins A. That surprise can make animals learn that B "
            "signals the US, where B is otherwise blocked. The rule predicts the opposite: A "
            "promises too much, so B becomes an inhibitor."
        ),
        source="Davison (1988), PhD thesis, University of St Andrews",
        predicted=False,
    ),
    "overshadowing": entry(
        "Overshadowing",
        experimental="20 AB+",
        control="20 B+",
        test="#B",
        contrast=less("B"),
        explanation=(
            "Cues that come together share λ in proportion to their salience α. Beside an A "
            "that is three times as salient, B gets a quarter; trained alone, it heads for "
            "all."
        ),
        source=MILLER,
        rule=RescorlaWagner(alpha={"A": 0.9, "B": 0.3}, beta1=0.5),
        salience={"B": 1 / 3},
    ),
    "conditioned-inhibition": entry(
        "Conditioned inhibition",
        experimental=_INHIBITION,
        control="60 A+ / 60 BX-",
        test="#X",
        contrast=less("X"),
        explanation=(
            "A predicts the US, except with X, so X gains a negative weight that cancels A. In "
            "the control group X is never followed by the US either, but none was expected."
        ),
        source=JAMIESON,
    ),
    "protection-from-extinction": entry(
        "Protection from extinction",
        experimental=f"{_INHIBITION} | 20 B+ | 20 BX-",
        control=f"{_INHIBITION} | 20 B+ | 20 BY-",
        test="#B",
        contrast=more("B"),
        explanation=(
            "B is extinguished beside the inhibitor X. Together they predict nothing, and "
            "nothing comes, so B keeps its weight. Beside the neutral Y it loses half."
        ),
        source="Rescorla (2003), Learning & Behavior 31, 124-132",
    ),
    "overexpectation": entry(
        "Overexpectation",
        experimental="20 A+ / 20 B+ | 20 AB+",
        control="20 A+ / 20 B+ | 20 AC+",
        test="#A",
        contrast=less("A"),
        explanation=(
            "A and B each predict the whole US, so together they predict twice what comes. "
            "Both lose weight, although every trial is reinforced. Beside the neutral C, A "
            "loses none."
        ),
        source=JAMIESON,
    ),
    "superconditioning": entry(
        "Superconditioning",
        experimental=f"{_INHIBITION} | 20 BX+",
        control=f"{_INHIBITION} | 20 BY+",
        test="#B",
        contrast=more("B"),
        explanation=(
            "Beside the inhibitor X the prediction starts below 0, so the US is twice as "
            "surprising, and B gains twice what it gains beside the neutral Y."
        ),
        source="Williams & McDevitt, Psychological Science, doi:10.1111/1467-9280.00480",
    ),
    "relative-validity": entry(
        "Relative validity",
        experimental="120 AX+ / 120 BX-",
        control="60 AX+ / 60 BX- / 60 BX+ / 60 AX-",
        test="#X",
        contrast=less("X"),
        explanation=(
            "In both groups X is reinforced half the time. It gains less where A and B tell "
            "when the US comes than where they do not. The rule predicts this only if β1 "
            "exceeds β2: with equal rates X heads for 1/3 in both groups."
        ),
        source=(
            "Yamaguchi (2004), Methods of Psychological Research Online 9(1), "
            "after Wagner, Logan, Haberlandt & Price (1968)"
        ),
        rule=RescorlaWagner(alpha=0.4, beta1=0.2, beta2=0.1),
        after_share=0.2,  # In the end, X reaches the same weight wherever cues share no error.
    ),
    "contingency": entry(
        "Contingency (ΔP)",
        experimental="150 AX+ / 50 AX- / 50 X+ / 150 X-",
        control="150 AX+ / 50 AX- / 150 X+ / 50 X-",
        test="#A",
        contrast=more("A"),
        explanation=(
            "X is the context. With equal rates β1 and β2, A heads for ΔP, the chance of the US "
            "with A less the chance without it: 3/4 − 1/4 here. In the control group A is "
            "reinforced just as often, but the US is as likely without it, so A gains at first "
            "and then loses it all to X."
        ),
        source="Danks (2003), Journal of Mathematical Psychology 47, 109-121",
        rule=RescorlaWagner(alpha=0.4, beta1=0.15),
    ),
    "backward-blocking": entry(
        "Backward blocking",
        experimental="20 AB+ | 20 A+",
        control="20 AB+ | 20 C+",
        test="#B",
        contrast=less("B"),
        explanation=(
            "People who learn that A alone brings the US lower their opinion of its partner B. "
            "The rule changes only the cues that are present, so B stays put in both groups."
        ),
        source=JAMIESON,
        predicted=False,
    ),
    "release-from-overshadowing": entry(
        "Release from overshadowing",
        experimental="20 AB+ | 20 A-",
        control="20 AB+ | 20 C-",
        test="#B",
        contrast=more("B"),
        explanation=(
            "A and B share the US. When A is then extinguished alone, animals respond more to "
            "B. The rule changes only the cues that are present, so B stays put in both "
            "groups."
        ),
        source="Cole, Oberling & Miller (1999), Psychonomic Bulletin & Review 6, 424-431",
        predicted=False,
    ),
}
