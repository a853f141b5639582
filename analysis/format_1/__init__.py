"""Brings a run or data set of format 1 up to format 2, for the database's migration and for archives.

Format 1 stored only numbers, and wrote its report afresh each time. Format 2 stores the words too, so these modules
write them once, by the rules of format 1. They work on plain JSON and take nothing from the library's verdict or
report: they must go on giving the same words however those change.
"""
