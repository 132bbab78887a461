"""The monthly report: what a version's checks made of the periods that begin in one calendar month."""
