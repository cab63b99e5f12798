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
    "words": 1.00,
    "own_words": 1.00,
    "diminishing": 1.00,
    "any": 1.00,
    "density": 1.00,
    "word_rank": 1.00,
    "line_above": 1.00,
    "two_above": 1.00,
    "answers": 1.00,
    "parent": 1.00,
    "passage": 1.00,
    "nearby": 1.00,
    "file": 1.00,
    "speaker": 1.00,
    "specific": 1.00,
    "length": 1.00,
    "long": 1.00,
    "labelled": 1.00,
    "indent": 1.00,
    "heading": 1.00,
    "past": 1.00,
    "own_account": 1.00,
    "own_turn": 1.00,
    "addressed": 1.00,
    "amount": 1.00,
    "time": 1.00,
    "in_period": 1.00,
    "on_the_day": 1.00,
    "just_after": 1.00,
    "meaning": 1.00,  # the cosine of its vector and the question's
    "meaning_diminishing": 1.00,
    "meaning_above": 1.00,
    "meaning_below": 1.00,
    "meaning_in_file": 1.00,
    "related": 1.00,  # words that mean much the same as the question's
    "related_nearby": 1.00,  # those in its passage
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
    "base": 1.00,
    "held": 1.00,
    "on_line": 1.00,
    "in_passage": 1.00,
    "rare_match": 1.00,
    "unknown_name": 1.00,
    "unknown_words": 1.00,
    "name_elsewhere": 1.00,
    "long_question": 1.00,
    "in_period": 1.00,
    "speaker": 1.00,
    "stands_out": 1.00,
    "meaning": 1.00,
    "related": 1.00,
}
