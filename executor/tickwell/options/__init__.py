"""A job's options, from what people write to what the API carries, and back.

table                  every option, in one place
declaring              those that `@app.job` and the client take
definitions            a whole set of them, to and from a `JobDefinition`
parts                  `Misfire`, `Calendar` and the other values that have several parts
forms, messages        one value's Python, plain and text forms, and its message
values, dates, words   readers of simple values
"""
