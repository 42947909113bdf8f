from narsim.cards.card import Card
from narsim.model.wording import pair_in_words, shared_motifs, triple_in_words

FEUD = Card(ending="tragic", motifs=("feud", "forbidden-love", "revenge"))
AVENGER = Card(ending="tragic", motifs=("revenge", "murder", "feud", "forbidden-love"))
FARCE = Card(ending="happy", motifs=("farce",))


def test_the_motif_most_central_to_both_comes_first():
    assert (
        shared_motifs(FEUD, AVENGER) == shared_motifs(AVENGER, FEUD) == ["feud", "revenge", "forbidden-love"]
    )


def test_a_pair_in_words():
    names = "the query", "this story"
    alike = "They share the motifs feud, revenge and forbidden love. Both end badly."
    assert pair_in_words(FEUD, AVENGER, names) == alike
    unlike = "They share no motif. The query ends badly; this story ends happily."
    assert pair_in_words(FEUD, FARCE, names) == unlike


def test_a_triple_in_words():
    assert triple_in_words(FEUD, FARCE, Card(ending="tragic", motifs=("feud",))) == (
        "With the anchor, A shares no motif, and B shares the motif feud. "
        "The anchor and B end badly; A ends happily."
    )
