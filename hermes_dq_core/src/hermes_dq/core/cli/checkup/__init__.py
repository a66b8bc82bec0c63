"""The checks of `doctor`.

People paste its output into bug reports, so no finding may hold a token, a question, an answer
or a recipient's id. A question is named by its code.
"""
