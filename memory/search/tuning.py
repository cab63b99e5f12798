"""The weight of each signal. `benchmarks/fit.py --write` sets the numbers; the names are chosen by hand."""

# The log-odds that a line is evidence.
LINES_BY_WORDS = {
    "words": 1.28,  # the question's terms on the line, in its headings or in its file's name, by rarity
    "own_words": 4.29,  # those on the line itself, by count
    "whole_question": 1.49,  # it has every one of them
    "diminishing": -0.75,  # the square of those: the last term adds less than the first
    "any": 1.07,  # at least one
    "density": 3.23,  # terms for its length
    "word_rank": 0.66,  # its rank by the terms on it and in its passage
    "line_above": 1.91,  # terms that it lacks and the line above has
    "two_above": 1.96,
    "answers": 0.91,  # the line above is a question with the terms
    "parent": 2.90,  # terms in its table header or parent bullet
    "passage": 1.66,  # how often the terms stand in its passage
    "nearby": 2.43,  # and within ten lines
    "file": 2.42,  # the file's best line
    "speaker": 0.70,  # its `Name:` label is named in the question
    "specific": 4.01,  # words that the other candidates lack
    "length": 0.99,
    "long": -0.73,  # beyond some forty words
    "labelled": 0.31,  # opens with any `Label:`
    "indent": -0.60,
    "heading": -0.23,  # is a heading
    "own_turn": 2.88,  # a labelled turn that says "I", as the question does
    "addressed": -0.79,  # says "you" and never "I"
    "amount": 1.75,  # has a number, and one is asked for
    "time": 1.83,  # has a word of time, and a time is asked for
    "in_period": 4.28,  # dated within the period that the question names
    "on_the_day": 3.04,  # and that is a week at most
    "just_after": 2.78,  # dated up to ten days after it
}
LINES_WITH_MEANING = {
    "words": 1.20,
    "own_words": 2.27,
    "whole_question": 2.91,
    "diminishing": -0.36,
    "any": -0.34,
    "density": 1.99,
    "word_rank": 0.47,
    "line_above": 1.46,
    "two_above": 2.02,
    "answers": 0.79,
    "parent": 3.62,
    "passage": 0.37,
    "nearby": 1.04,
    "file": 0.54,
    "speaker": 1.41,
    "specific": 2.94,
    "length": 2.22,
    "long": -0.67,
    "labelled": 0.11,
    "indent": -0.95,
    "heading": -0.80,
    "own_turn": 2.85,
    "addressed": -0.70,
    "amount": 1.91,
    "time": 1.73,
    "in_period": 4.13,
    "on_the_day": 2.53,
    "just_after": 2.94,
    "meaning": 8.00,  # the cosine of its vector and the question's
    "meaning_diminishing": -1.94,
    "meaning_above": 0.51,
    "meaning_below": 0.44,
    "meaning_in_file": 5.90,
    "related": 5.29,  # words that mean much the same as the question's
    "related_nearby": 3.43,  # those in its passage
}

# The log-odds that memory holds an answer at all.
ANSWER_BY_WORDS = {
    "base": -1.66,
    "held": 1.01,  # the share of the question that memory holds anywhere
    "on_line": 0.56,  # that one of the best lines holds
    "in_passage": 1.03,  # that its passage holds
    "rare_match": 0.92,  # how rare the matching terms are
    "unknown_name": -2.63,
    "unknown_words": -1.10,
    "name_elsewhere": -1.22,  # a name that none of the best passages has
    "in_period": 1.29,
    "speaker": 1.40,
    "stands_out": 0.04,  # the best line, against the next thirty
}
ANSWER_WITH_MEANING = {
    "base": -2.79,
    "held": 1.39,
    "on_line": 0.62,
    "in_passage": 0.97,
    "rare_match": 0.26,
    "unknown_name": -2.21,
    "unknown_words": -0.67,
    "name_elsewhere": -0.95,
    "in_period": 0.96,
    "speaker": 1.24,
    "stands_out": 0.56,
    "meaning": 1.68,
}
