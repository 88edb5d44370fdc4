"""Annotators who are not independent. A model of skill would take their agreement for ability.

idlers.py, camps.py and copiers.py search a crowd in that order, on the votes that packing.py puts
into voices.py's bits; electorate.py searches a poll. hearing.py makes each group count for what it
adds, opinions.py and steadiness.py weigh two distinct camps, and poll.py answers, through
beliefs.py, where skill cannot be told. naming.py tells the user, and constants.py has every number.
"""
