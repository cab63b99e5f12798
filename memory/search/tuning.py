"""The weight of each signal. `benchmarks/fit.py --write` sets the numbers; the names are chosen by hand."""

# The log-odds that a line is evidence.
LINES_BY_WORDS = {
    "words": 2.63,  # the question's terms on the line, in its headings or in its file's name, by rarity
    "own_words": 3.42,  # those on the line itself, by count
    "diminishing": -1.83,  # the square of those: the last term adds less than the first
    "any": 0.78,  # at least one
    "density": 3.12,  # terms for its length
    "word_rank": 0.55,  # its rank by the terms on it and in its passage
    "line_above": 1.66,  # terms that it lacks and the line above has
    "two_above": 1.60,
    "answers": 0.88,  # the line above is a question with the terms
    "parent": 3.67,  # terms in its table header or parent bullet
    "passage": 2.09,  # how often the terms stand in its passage
    "nearby": 2.53,  # and within ten lines
    "file": 2.37,  # the file's best line
    "speaker": 1.09,  # its `Name:` label is named in the question
    "specific": 4.04,  # words that the other candidates lack
    "length": 1.54,
    "long": -0.72,  # beyond some forty words
    "labelled": 0.57,  # opens with any `Label:`
    "indent": -0.68,
    "heading": -1.69,  # is a heading
    "past": 0.16,  # tells of something done
    "own_account": -0.16,  # says "I", and so does the question
    "own_turn": 2.78,  # and is labelled too, as a turn of a conversation is
    "addressed": -1.15,  # says "you" and never "I"
    "amount": 1.72,  # has a number, and one is asked for
    "time": 1.80,  # has a word of time, and a time is asked for
    "in_period": 3.99,  # dated within the period that the question names
    "on_the_day": 3.05,  # and that is a week at most
    "just_after": 2.49,  # dated up to ten days after it
}
LINES_WITH_MEANING = {
    "words": 0.46,
    "own_words": 1.54,
    "diminishing": 0.28,
    "any": -0.47,
    "density": 1.74,
    "word_rank": 0.72,
    "line_above": 1.33,
    "two_above": 1.56,
    "answers": 0.73,
    "parent": 4.43,
    "passage": 0.53,
    "nearby": 1.03,
    "file": 0.46,
    "speaker": 1.92,
    "specific": 2.93,
    "length": 2.27,
    "long": -0.48,
    "labelled": 0.35,
    "indent": -1.19,
    "heading": -1.92,
    "past": 0.01,
    "own_account": -0.14,
    "own_turn": 2.68,
    "addressed": -1.25,
    "amount": 1.90,
    "time": 1.88,
    "in_period": 3.76,
    "on_the_day": 2.81,
    "just_after": 2.72,
    "meaning": 8.70,  # the cosine of its vector and the question's
    "meaning_diminishing": -2.57,
    "meaning_above": 0.38,
    "meaning_below": 0.40,
    "meaning_in_file": 6.37,
    "related": 4.71,  # words that mean much the same as the question's
    "related_nearby": 3.72,  # those in its passage
}

# The log-odds that memory holds an answer at all.
ANSWER_BY_WORDS = {
    "base": -3.05,
    "held": 1.06,  # the share of the question that memory holds anywhere
    "on_line": 0.08,  # that one of the best lines holds
    "in_passage": 0.74,  # that its passage holds
    "rare_match": 0.62,  # how rare the matching terms are
    "unknown_name": -2.53,
    "unknown_words": -0.57,
    "name_elsewhere": -1.32,  # a name that none of the best passages has
    "long_question": 0.81,
    "in_period": 1.41,
    "speaker": 1.66,
    "stands_out": 0.60,  # the best line, against the next thirty
}
ANSWER_WITH_MEANING = {
    "base": -3.06,
    "held": 1.03,
    "on_line": -0.10,
    "in_passage": 0.58,
    "rare_match": -0.02,
    "unknown_name": -2.53,
    "unknown_words": -0.19,
    "name_elsewhere": -1.12,
    "long_question": 0.84,
    "in_period": 1.37,
    "speaker": 1.96,
    "stands_out": 0.85,
    "meaning": 1.24,
    "related": 0.05,
}
