"""A run's tables as files for a spreadsheet.

`selection.py` chooses the rows, `flattening.py` gives each value a cell, and `csv_file.py` and
`xlsx_file.py` write them so that Excel changes none and runs none.
"""
