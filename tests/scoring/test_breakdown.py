import random

from kasr_cli.scoring.breakdown import aligned_words, confusions
from kasr_cli.scoring.rates import character_errors


def test_the_alignment_spells_both_texts_with_cers_errors():
    chance = random.Random(0)
    for _ in range(1000):
        pair = ["".join(chance.choices("가나다 ", k=chance.randint(0, 12))) for _ in "ab"]
        reference, hypothesis = (" ".join(text.split()) for text in pair)
        words = list(aligned_words(reference, hypothesis))
        spelled = ["".join(piece.ref for piece in word) for word in words]
        assert " ".join(spelled).split() == reference.split()
        assert "".join(piece.hyp for word in words for piece in word) == hypothesis.replace(" ", "")
        errors = character_errors(reference, hypothesis).errors
        assert sum(piece.kind != "equal" for word in words for piece in word) == errors
        counted = confusions([reference], [hypothesis]).values()
        assert sum(one.times for kind in counted for one in kind) == errors
