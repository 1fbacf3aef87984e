from hypothesis import given
from hypothesis import strategies as st

from webharvest.extraction.automatic.article import features
from webharvest.extraction.automatic.article.forest import UNIT, Forest
from webharvest.extraction.automatic.article.main_text import shipped_model

VALUES = st.integers(-3, 3)
TREES = st.recursive(st.integers(-99, 99), lambda inner: st.tuples(st.integers(0, 2), VALUES, inner, inner).map(list))


def walk(tree, row):
    while isinstance(tree, list):
        tree = tree[2] if row[tree[0]] <= tree[1] else tree[3]
    return tree


@given(st.lists(TREES, min_size=1, max_size=5), st.tuples(VALUES, VALUES, VALUES))
def test_the_forest_adds_up_the_leaves_that_walking_its_trees_reaches(trees, row):
    forest = Forest(trees, 3)
    leaves = forest.leaves(row[1:], 1, forest.leaves(row[:1]))
    assert forest.log_odds(leaves) == sum(walk(tree, row) for tree in trees) * UNIT


def test_the_shipped_model_was_trained_on_as_many_features_as_there_are():
    assert [stage.features for stage in shipped_model()] == [len(features.FIRST_STAGE), len(features.SECOND_STAGE)]
