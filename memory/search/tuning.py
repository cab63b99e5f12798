"""The weight of each signal. `benchmarks/fit.py --write` sets the numbers; the names are chosen by hand."""

# The log-odds that a line is evidence.
LINES_BY_WORDS = {
    "words": 1.29,  # the question's terms on the line, in its headings or in its file's name, by rarity
    "own_words": 4.32,  # those on the line itself, by count
    "whole_question": 1.54,  # it has every one of them
    "diminishing": -0.78,  # the square of those: the last term adds less than the first
    "any": 1.09,  # at least one
    "density": 3.17,  # terms for its length
    "word_rank": 0.67,  # its rank by the terms on it and in its passage
    "line_above": 1.93,  # terms that it lacks and the line above has
    "two_above": 1.99,
    "answers": 0.90,  # the line above is a question with the terms
    "parent": 2.90,  # terms in its table header or parent bullet
    "passage": 1.79,  # how often the terms stand in its passage
    "nearby": 2.27,  # and within ten lines
    "file": 2.45,  # the file's best line
    "speaker": 0.68,  # its `Name:` label is named in the question
    "specific": 4.19,  # words that the other candidates lack
    "length": 0.96,
    "long": -0.72,  # beyond some forty words
    "labelled": 0.32,  # opens with any `Label:`
    "indent": -0.63,
    "heading": -0.23,  # is a heading
    "own_turn": 2.85,  # a labelled turn that says "I", as the question does
    "addressed": -0.78,  # says "you" and never "I"
    "amount": 1.79,  # has a number, and one is asked for
    "time": 1.78,  # has a word of time, and a time is asked for
    "in_period": 4.31,  # dated within the period that the question names
    "on_the_day": 3.06,  # and that is a week at most
    "just_after": 2.76,  # dated up to ten days after it
}
LINES_WITH_MEANING = {
    "words": 1.20,
    "own_words": 2.25,
    "whole_question": 2.93,
    "diminishing": -0.40,
    "any": -0.28,
    "density": 1.99,
    "word_rank": 0.54,
    "line_above": 1.48,
    "two_above": 2.06,
    "answers": 0.79,
    "parent": 3.67,
    "passage": 0.25,
    "nearby": 0.91,
    "file": 0.56,
    "speaker": 1.39,
    "specific": 3.02,
    "length": 2.17,
    "long": -0.69,
    "labelled": 0.13,
    "indent": -0.97,
    "heading": -0.80,
    "own_turn": 2.84,
    "addressed": -0.69,
    "amount": 1.95,
    "time": 1.73,
    "in_period": 4.16,
    "on_the_day": 2.55,
    "just_after": 2.95,
    "meaning": 8.00,  # the cosine of its vector and the question's
    "meaning_diminishing": -1.93,
    "meaning_above": 0.53,
    "meaning_below": 0.47,
    "meaning_in_file": 5.92,
    "related": 5.40,  # words that mean much the same as the question's
    "related_nearby": 3.36,  # those in its passage
}

# The log-odds that memory holds an answer at all.
ANSWER_BY_WORDS = {
    "base": -1.65,
    "held": 1.01,  # the share of the question that memory holds anywhere
    "on_line": 0.55,  # that one of the best lines holds
    "in_passage": 1.03,  # that its passage holds
    "rare_match": 0.92,  # how rare the matching terms are
    "unknown_name": -2.63,
    "unknown_words": -1.10,
    "name_elsewhere": -1.21,  # a name that none of the best passages has
    "in_period": 1.30,
    "speaker": 1.40,
    "stands_out": 0.04,  # the best line, against the next thirty
}
ANSWER_WITH_MEANING = {
    "base": -2.82,
    "held": 1.40,
    "on_line": 0.65,
    "in_passage": 0.96,
    "rare_match": 0.35,
    "unknown_name": -2.10,
    "unknown_words": -0.67,
    "name_elsewhere": -0.94,
    "in_period": 0.96,
    "speaker": 1.50,
    "stands_out": 0.48,
    "meaning": 1.66,
}
